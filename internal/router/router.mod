// What the router needs of go.mod when vlab compiles it alone. A test keeps the two alike.
module vlab

go 1.26.8

require (
	github.com/dgryski/go-farm v0.0.0-20240924180020-3414d57e47da
	github.com/eapache/channels v1.1.0
	github.com/eapache/queue v1.1.0
	github.com/fsnotify/fsnotify v1.9.0
	github.com/gaissmai/bart v0.26.1
	github.com/go-viper/mapstructure/v2 v2.4.0
	github.com/google/uuid v1.6.0
	github.com/k-sone/critbitgo v1.4.0
	github.com/orcaman/concurrent-map/v2 v2.0.1
	github.com/osrg/gobgp/v4 v4.8.0
	github.com/pelletier/go-toml/v2 v2.2.3
	github.com/sagikazarmark/locafero v0.7.0
	github.com/segmentio/fasthash v1.0.3
	github.com/sourcegraph/conc v0.3.0
	github.com/spf13/afero v1.12.0
	github.com/spf13/cast v1.7.1
	github.com/spf13/pflag v1.0.10
	github.com/spf13/viper v1.20.1
	github.com/subosito/gotenv v1.6.0
	github.com/vishvananda/netlink v1.3.1
	github.com/vishvananda/netns v0.0.5
	golang.org/x/net v0.62.0
	golang.org/x/sys v0.50.0
	golang.org/x/text v0.43.0
	google.golang.org/genproto/googleapis/rpc v0.0.0-20260803160001-6ac0973c030d
	google.golang.org/grpc v1.83.2
	google.golang.org/protobuf v1.36.12
	gopkg.in/yaml.v3 v3.0.1
)
