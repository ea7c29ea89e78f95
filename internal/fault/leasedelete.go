package fault

import (
	"context"
	"errors"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/predict"
	"vlab/schema"
)

func leaseDelete() Kind {
	return Kind{
		Name:  "lease_delete",
		Doc:   "The Lease is deleted. Whoever looks first makes it anew.",
		Proof: "The watch shows that the Lease is gone, or is another.",
		Undo:  "None is needed.",
		Model: "A deleted Lease.",
		Aim: func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
			return Fault{Model: predict.Deletion, Arm: func(_ context.Context, bench Bench) (*Injection, error) {
				conn, name := bench.Conn(), in.VIP.LeaseFor(bench.Service())
				before := conn.Lease(name)
				if before.Holder == "" {
					return nil, errors.New("nobody has the Lease")
				}
				return &Injection{
					Do: func(ctx context.Context) error { return conn.Client.DeleteLease(ctx, name.Namespace, name.Name) },
					Proof: soon(func(context.Context) error {
						if conn.Lease(name).UID == before.UID {
							return errors.New("the Lease is still there")
						}
						return nil
					}),
				}, nil
			}}, in.needVIP(args)
		},
	}
}
