// Balancer takes Envoy's place on the test bed, in front of a kind cluster's API servers. It follows the two
// files that kind writes beside Envoy's configuration, and knows nothing else of Envoy. It is no part of vlab.
package main

import (
	"context"
	"errors"
	"flag"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"time"
)

func main() {
	bootstrap := flag.String("c", "", "Envoy's configuration, whose folder has lds.yaml and cds.yaml")
	flag.Parse()
	slog.Info("this is vlab's stand-in for Envoy, not Envoy")
	// kind's command starts the program again after a failure, which is also how new files take effect.
	slog.Error("exiting", "err", run(context.Background(), filepath.Dir(*bootstrap)))
	os.Exit(1)
}

// run waits for the files to name a listener and its servers, and serves until they change.
func run(ctx context.Context, dir string) error {
	var serving *config
	for tick := time.Tick(250 * time.Millisecond); ; <-tick {
		cfg, err := readConfig(os.DirFS(dir))
		switch {
		case err != nil:
			return err
		case serving != nil && !reflect.DeepEqual(cfg, serving):
			return errors.New("the configuration has changed")
		case serving != nil || cfg == nil:
			continue
		}
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", ":"+strconv.Itoa(cfg.port))
		if err != nil {
			return err
		}
		serving = cfg
		go newPool(ctx, cfg).serve(ctx, listener)
	}
}
