package attr

import (
	"fmt"
	"time"

	"vlab/internal/phrase"
)

// Between returns the check of a duration's range.
func Between(least, most time.Duration) func(time.Duration) error {
	return func(d time.Duration) error {
		if d < least || d > most {
			return fmt.Errorf("it must be from %s to %s", phrase.Duration(least), phrase.Duration(most))
		}
		return nil
	}
}
