package fault

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/hashicorp/hcl/v2"
	"k8s.io/apimachinery/pkg/api/resource"

	"vlab/internal/agent"
	"vlab/internal/kube"
	"vlab/internal/predict"
	"vlab/schema"
)

var cpu = schema.String("cpu", "The CPU that each of the replica's containers may use, in Kubernetes' notation. `10m` is a hundredth of a core.").Default("10m").
	Check(func(s string) error {
		if q, err := resource.ParseQuantity(s); err != nil || q.MilliValue() < 10 || q.Cmp(resource.MustParse("64")) > 0 {
			return errors.New(`it must be from "10m", the least that the kernel allots, to "64"`)
		}
		return nil
	})

func cpuThrottle() Kind {
	return Kind{
		Name:  "cpu_throttle",
		Doc:   "One replica gets a small CPU quota on its cgroups. It stands for a CPU limit that is too low. The default `hold` is 10s.",
		Proof: "Each of the replica's cgroups that has processes had another quota before the fault, and has the new quota now.",
		Undo:  "vlab writes the old quota back.",
		Args:  []schema.Field{cpu},
		Resolve: func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
			cores := resource.MustParse(cpu.Get(args))
			// The quota is in microseconds of each 100 ms.
			quota := strconv.FormatInt(cores.MilliValue()*100, 10)
			f, diags := onReplica(predict.Starved, func(ctx context.Context, env Env, r replica) (*Injection, error) {
				return armThrottle(ctx, env, r, quota)
			})(args, in)
			f.Target, f.DefaultHold = "a replica to "+cores.String(), 10*time.Second
			return f, diags
		},
	}
}

// eachQuota runs commands for each container named after $1, with $file set to its quota in either
// version of cgroups, and $saved to where the old value is kept.
func eachQuota(commands string) string {
	return `quota=$1; shift
for id; do
  file=$(find /sys/fs/cgroup/ -path "*$id*" \( -name cpu.max -o -name cpu.cfs_quota_us \) 2>/dev/null | head -n 1)
  saved=/run/vlab-quota-$id
  ` + commands + `
done`
}

func armThrottle(ctx context.Context, env Env, r replica, quota string) (*Injection, error) {
	args := append([]string{quota}, kube.ContainerIDs(r.Pod, "")...)
	throttled := func(ctx context.Context) error {
		return env.run(ctx, r.node, shell(eachQuota(`read -r now _ <"$file"; [ "$now" = "$quota" ]; grep -q . "${file%/*}/cgroup.procs"`), args...))
	}
	if throttled(ctx) == nil {
		return nil, mistake("the replica %s has that quota already", r.Name)
	}
	return &Injection{
		Actions: map[string]NodeActions{r.node: {
			Inject: []agent.Action{shell(eachQuota(`[ "$file" ] || { echo "this kernel sets no CPU quota"; exit 1; }
  cat "$file" >"$saved"; echo "$quota" >"$file"`), args...)},
			// The kubelet may have replaced a starved container, and its cgroup with it.
			Undo: []agent.Action{shell(eachQuota(`if [ -s "$saved" ] && [ "$file" ]; then cat "$saved" >"$file"; fi; rm -f "$saved"`), args...)},
		}},
		Locks: []string{"the quota of " + r.Name}, Proof: throttled,
	}, nil
}
