package funcs

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// convertText returns a function from one string to another.
func convertText(name string, f func(string) (string, error)) function.Function {
	return define(cty.String, []function.Parameter{param(name, cty.String)}, func(args []cty.Value) (cty.Value, error) {
		s, err := f(args[0].AsString())
		if err != nil {
			return cty.NilVal, function.NewArgError(0, err)
		}
		return cty.StringVal(s), nil
	})
}

func infallible(f func(string) string) func(string) (string, error) {
	return func(s string) (string, error) { return f(s), nil }
}

func testText(name string, f func(s, other string) bool) function.Function {
	return define(cty.Bool, []function.Parameter{param("str", cty.String), param(name, cty.String)}, func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(f(args[0].AsString(), args[1].AsString())), nil
	})
}

func replace() function.Function {
	params := []function.Parameter{param("str", cty.String), param("substr", cty.String), param("replacement", cty.String)}
	return define(cty.String, params, func(args []cty.Value) (cty.Value, error) {
		if pattern, ok := slashed(args[1].AsString()); ok {
			return stdlib.RegexReplace(args[0], cty.StringVal(pattern), args[2])
		}
		return stdlib.Replace(args[0], args[1], args[2])
	})
}

// slashed returns the pattern in /pattern/.
func slashed(s string) (pattern string, ok bool) {
	s, opened := strings.CutPrefix(s, "/")
	s, closed := strings.CutSuffix(s, "/")
	return s, opened && closed
}

func toBase64(data []byte) string { return base64.StdEncoding.EncodeToString(data) }

func base64Decode(s string) (string, error) {
	data, err := base64.StdEncoding.DecodeString(s)
	if err == nil && !utf8.Valid(data) {
		err = errors.New("the decoded bytes are not UTF-8 text")
	}
	return string(data), err
}

// hashFunctions returns a function for each digest, of the bytes that read finds for its argument.
func hashFunctions(prefix, argument string, read func(string) ([]byte, error)) Table {
	digest := func(start func() hash.Hash, encode func([]byte) string) function.Function {
		return convertText(argument, func(s string) (string, error) {
			data, err := read(s)
			h := start()
			h.Write(data)
			return encode(h.Sum(nil)), err
		})
	}
	return Table{
		prefix + "md5":          digest(md5.New, hex.EncodeToString),
		prefix + "sha1":         digest(sha1.New, hex.EncodeToString),
		prefix + "sha256":       digest(sha256.New, hex.EncodeToString),
		prefix + "sha512":       digest(sha512.New, hex.EncodeToString),
		prefix + "base64sha256": digest(sha256.New, toBase64),
		prefix + "base64sha512": digest(sha512.New, toBase64),
	}
}

// Files returns the functions that read files. decode turns a file's bytes into text.
func Files(read func(string) ([]byte, error), exists func(string) (bool, error), decode func([]byte) []byte) Group {
	table := hashFunctions("file", "path", read)
	table["file"] = convertText("path", func(path string) (string, error) {
		data, err := read(path)
		if data = decode(data); !utf8.Valid(data) || slices.Contains(data, 0) {
			err = fmt.Errorf("%s is not UTF-8 text: save it as UTF-8, or use filebase64", path)
		}
		return string(data), err
	})
	table["filebase64"] = convertText("path", func(path string) (string, error) {
		data, err := read(path)
		return toBase64(data), err
	})
	table["fileexists"] = define(cty.Bool, []function.Parameter{param("path", cty.String)}, func(args []cty.Value) (cty.Value, error) {
		found, err := exists(args[0].AsString())
		return cty.BoolVal(found), err
	})
	return Group{"Files", table}
}
