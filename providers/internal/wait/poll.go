package wait

import (
	"context"
	"errors"
	"time"
)

// Poll is [Until] for a condition that costs a request, and so is asked only twice a second.
func Poll(ctx context.Context, limit time.Duration, what string, condition func() error) error {
	return Until(ctx, limit, what, func() error {
		unmet := condition()
		if _, final := errors.AsType[hopeless](unmet); unmet != nil && !final {
			_ = Sleep(ctx, 500*time.Millisecond) // Until notices the end of ctx
		}
		return unmet
	})
}
