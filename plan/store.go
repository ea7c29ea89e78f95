package plan

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"vlab/internal/atomicfile"
	"vlab/internal/wait"
)

// Store keeps a state in a folder.
type Store struct {
	engine *Engine
	dir    string
}

// Store returns the store in dir, which need not exist yet.
func (e *Engine) Store(dir string) *Store { return &Store{e, dir} }

func (s *Store) path() string { return filepath.Join(s.dir, "state.json") }

// Exists reports whether a state has ever been saved here.
func (s *Store) Exists() bool {
	_, state := os.Stat(s.path())
	_, backup := os.Stat(s.Backup())
	return !errors.Is(state, fs.ErrNotExist) || !errors.Is(backup, fs.ErrNotExist)
}

// Load reads the state, which is empty if there is none. It needs no lock.
func (s *Store) Load() (*State, error) {
	data, err := os.ReadFile(s.path())
	if errors.Is(err, fs.ErrNotExist) {
		if err := s.checkLoss(NewState(), "is missing"); err != nil {
			return nil, err
		}
		return NewState(), nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the state: %w", err)
	}
	secrets, err := s.loadSecrets()
	if err != nil {
		return nil, err
	}
	state, err := s.engine.decodeState(data, secrets)
	switch {
	case errors.Is(err, errNewerFormat):
		return nil, fmt.Errorf("cannot read %s: %w. Upgrade vlab", s.path(), err)
	case err != nil:
		way := "There is no backup. Repair it, or remove it and find what the lab left with vlab doctor"
		if _, missing := os.Stat(s.Backup()); missing == nil {
			way = "The version before it is " + s.Backup()
		}
		return nil, fmt.Errorf("%s is damaged: %w. %s", s.path(), err, way)
	case len(state.Lab.All()) == 0:
		if err := s.checkLoss(state, "is empty"); err != nil {
			return nil, err
		}
	}
	return state, nil
}

// Save writes the state with the next serial if it differs from the stored one, which becomes the
// backup. The caller holds the lock.
func (s *Store) Save(state *State) error {
	if err := s.save(state); err != nil {
		return fmt.Errorf("cannot save the state: %w", err)
	}
	return nil
}

func (s *Store) save(state *State) error {
	old, err := readIfThere(s.path())
	if err != nil {
		return err
	}
	same, err := json.MarshalIndent(state, "", "  ")
	if err != nil {
		return err
	}
	changed, err := s.saveSecrets(state.Outputs)
	if err != nil || !changed && bytes.Equal(same, bytes.TrimSpace(old)) {
		return err
	}
	if len(state.Lab.All()) == 0 && !state.forgot {
		state.Serial++
		return s.saveEmpty(state)
	}
	if old != nil {
		if err := atomicfile.Write(s.Backup(), old, 0o644); err != nil {
			return err
		}
	}
	state.Serial++
	return atomicfile.WriteJSON(s.path(), state)
}

// readIfThere returns nil for a missing file.
func readIfThere(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// Lock makes the folder if need be and takes its lock, waiting up to timeout for another process.
// The kernel holds the lock, so a process that dies leaves none behind.
func (s *Store) Lock(ctx context.Context, purpose string, timeout time.Duration) (unlock func(), err error) {
	if err := os.MkdirAll(s.dir, 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(s.dir, "lock"))
	held, err := lock.TryLock()
	if err == nil && !held && timeout > 0 {
		waiting, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		holder, _ := os.ReadFile(lock.Path()) // only for the message
		defer wait.Begin(ctx, fmt.Sprintf("the state's lock, which another vlab has (%s)", bytes.TrimSpace(holder))).End()
		if held, err = lock.TryLockContext(waiting, 100*time.Millisecond); waiting.Err() != nil {
			err = ctx.Err()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot lock the state: %w", err)
	}
	if !held {
		holder, _ := os.ReadFile(lock.Path()) // only for the message
		return nil, fmt.Errorf("the state is locked by another vlab (%s). Let it end, or wait for it with -lock-timeout=10m", bytes.TrimSpace(holder))
	}
	unlock = func() { _ = lock.Unlock() } // exiting unlocks as well

	holder := fmt.Sprintf("%s, process %d, since %s\n", purpose, os.Getpid(), time.Now().Format(time.DateTime))
	// Neither file may keep destroy from making room on a full disk. The holder only serves a message.
	_ = os.WriteFile(lock.Path(), []byte(holder), 0o600)
	ignore := filepath.Join(s.dir, ".gitignore")
	if text, _ := os.ReadFile(ignore); string(text) != "*\n" {
		_ = os.WriteFile(ignore, []byte("*\n"), 0o644) // where this fails, no state can be saved either
	}
	return unlock, nil
}
