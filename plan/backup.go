package plan

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"vlab/internal/atomicfile"
	"vlab/internal/phrase"
)

// ErrLost is the error for a state that is missing or empty although its backup is not.
var ErrLost = errors.New("the state is lost")

// Backup returns the path of the version before the last write.
func (s *Store) Backup() string { return s.path() + ".backup" }

// loadBackup returns an empty state if there is no backup.
func (s *Store) loadBackup() (*State, error) {
	data, err := readIfThere(s.Backup())
	if err != nil || data == nil {
		return NewState(), err
	}
	return s.engine.decodeState(data, nil)
}

// checkLoss refuses a state without resources beside a backup that has some, unless vlab itself wrote
// the one after the other. Going on would leave them running, and overwrite the last trace of them.
func (s *Store) checkLoss(empty *State, how string) error {
	backup, err := s.loadBackup()
	switch {
	case err != nil && empty.Serial > 0:
		return nil
	case err != nil:
		return fmt.Errorf("%w: %s %s, and %s cannot be read: %w. Remove that, and find what the lab left with vlab doctor",
			ErrLost, s.path(), how, s.Backup(), err)
	case len(backup.Lab.All()) == 0, empty.Lineage == backup.Lineage && empty.Serial > backup.Serial:
		return nil
	}
	return fmt.Errorf("%w: %s %s, but %s has %s. To go on, move the backup into its place. If all that is gone, remove the backup",
		ErrLost, s.path(), how, s.Backup(), phrase.Count(len(backup.Lab.All()), "resource"))
}

// Forgotten returns the resources in the backup that live in no other. Beside an empty state they may
// still exist, as after [State.Forget].
func (s *Store) Forgotten() (addrs []string, err error) {
	backup, err := s.loadBackup()
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w. Remove it, and find what the lab left with vlab doctor", s.Backup(), err)
	}
	for _, r := range slices.DeleteFunc(backup.Lab.All(), func(r *Resource) bool { return !r.Args.Home().IsZero() }) {
		addrs = append(addrs, r.Addr.String())
	}
	return addrs, nil
}

// saveEmpty stores a state whose last resource is gone, and keeps no backup of what no longer exists.
func (s *Store) saveEmpty(state *State) error {
	if err := os.RemoveAll(s.Backup()); err != nil {
		return err
	}
	err := atomicfile.WriteJSON(s.path(), state)
	if err != nil && len(state.Outputs) == 0 {
		return os.RemoveAll(s.path()) // no state says the same, and fits on a full disk
	}
	return err
}
