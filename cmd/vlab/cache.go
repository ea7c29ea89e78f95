package main

import (
	"fmt"
	"os"
	"path/filepath"
)

// timingsFile returns where this host's past steps are kept, or "" if nowhere.
func timingsFile() (string, error) {
	const name = "timings.json"
	switch dir := os.Getenv("VLAB_CACHE"); {
	case dir == "off":
		return "", nil
	case filepath.IsAbs(dir):
		return filepath.Join(dir, name), nil
	case dir != "":
		return "", fmt.Errorf("VLAB_CACHE is %q: use the absolute path of a folder, or off", dir)
	}
	if dir, err := os.UserCacheDir(); err == nil {
		return filepath.Join(dir, "vlab", name), nil
	}
	return "", nil
}
