package keeper

import (
	"slices"

	"vlab/internal/agent"
)

// perform passes an action to the node, and keeps a Continue from lifting another injection's Stop.
func (k *Keeper) perform(in *injection, action agent.Action) error {
	if action.Signal != agent.Stop && action.Signal != agent.Continue {
		return k.node.Perform(in.id, action)
	}
	k.signals.acquire()
	defer k.signals.release()
	if action.Signal == agent.Stop {
		// A Stop that fails may have reached some. One without an undo would stay on record for ever.
		if in.marked {
			k.stops[in.id] = append(k.stops[in.id], action)
		}
		return k.node.Perform(in.id, action)
	}
	if allowed, ok := k.spareOthers(in.id, action); ok {
		if err := k.node.Perform(in.id, allowed); err != nil {
			return err
		}
	}
	// Its own Stops end now, even if the signal was skipped. If they lasted until the end of the undo,
	// two undos at once would each leave the Continue to the other.
	var left []agent.Action
	for _, stop := range k.stops[in.id] {
		if rest, ok := subtract(stop, action); ok {
			left = append(left, rest)
		}
	}
	k.stops[in.id] = left
	return nil
}

// spareOthers narrows a Continue to the processes that no other injection has stopped, if there are any.
func (k *Keeper) spareOthers(id string, action agent.Action) (_ agent.Action, ok bool) {
	for other, stops := range k.stops {
		if other == id {
			continue
		}
		for _, stop := range stops {
			if action, ok = subtract(action, stop); !ok {
				return action, false
			}
		}
	}
	return action, true
}

// subtract narrows signal a to the processes that signal b does not reach, if there are any.
func subtract(a, b agent.Action) (_ agent.Action, ok bool) {
	switch {
	case len(a.PIDs) > 0 && len(b.PIDs) > 0:
		a.PIDs = without(a.PIDs, b.PIDs)
	case len(a.PIDs) > 0:
		a.PIDs = without(a.PIDs, without(a.PIDs, b.Except))
	case len(b.PIDs) > 0:
		a.Except = slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Except, b.PIDs))))
		return a, true
	default:
		a.PIDs, a.Except = without(b.Except, a.Except), nil
	}
	return a, len(a.PIDs) > 0
}

func without(pids, others []int) []int {
	return slices.DeleteFunc(slices.Clone(pids), func(pid int) bool { return slices.Contains(others, pid) })
}
