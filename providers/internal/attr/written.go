package attr

import "vlab/internal/images"

// Written is what the manifests of one cluster say, before vlab changes anything in them.
type Written struct {
	// Objects has a text for each object that is the same for all its spellings. It may hold secrets.
	Objects map[string]string
	// Images has, for each object, the images that replace those of a name in it.
	Images map[string]map[string]images.Image
	// Pending names a manifest whose objects only apply will tell, if there is one.
	Pending string
}
