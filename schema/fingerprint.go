package schema

import (
	"crypto/sha256"
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Fingerprint returns a digest of the HCL of the lab and its modules, whatever its comments and its
// layout. It is empty if there is no HCL.
func (c *Config) Fingerprint() string {
	if len(c.texts) == 0 {
		return ""
	}
	sum := sha256.New()
	for _, text := range c.texts {
		tokens, _ := hclsyntax.LexConfig(text, "", hcl.InitialPos) // an invalid token counts like any other
		for _, token := range tokens {
			if token.Type != hclsyntax.TokenComment && token.Type != hclsyntax.TokenNewline {
				fmt.Fprintf(sum, "%q", token.Bytes)
			}
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
