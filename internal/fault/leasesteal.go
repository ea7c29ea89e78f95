package fault

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/predict"
	"vlab/internal/record"
	"vlab/schema"
)

func leaseSteal() Kind {
	return Kind{
		Name:  "lease_steal",
		Doc:   "The Lease is given to a holder that does not exist.",
		Proof: "The watch shows that holder.",
		Undo:  "None is needed: nobody renews that Lease.",
		Model: "A stolen Lease.",
		Aim: func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
			return Fault{Model: predict.Theft, Arm: func(_ context.Context, bench Bench) (*Injection, error) {
				conn, name := bench.Conn(), in.VIP.LeaseFor(bench.Service())
				if !slices.Contains(in.VIP.Nodes(), conn.Lease(name).Holder) {
					return nil, errors.New("no node has the Lease")
				}
				return &Injection{
					Do: func(ctx context.Context) error {
						return conn.Client.GiveLease(ctx, name.Namespace, name.Name, record.Nobody)
					},
					Proof: soon(func(context.Context) error {
						if holder := conn.Lease(name).Holder; holder != record.Nobody {
							return fmt.Errorf("the Lease names %q", holder)
						}
						return nil
					}),
				}, nil
			}}, in.needVIP(args)
		},
	}
}
