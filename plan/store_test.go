package plan

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

// childEnv makes the test binary a second process on the store in a folder: "hold:DIR" or "fill:DIR".
const childEnv = "VLAB_TEST_STORE_CHILD"

func TestMain(m *testing.M) {
	role, dir, isChild := strings.Cut(os.Getenv(childEnv), ":")
	if !isChild {
		os.Exit(m.Run())
	}
	store := newWorld(nil).engine.Store(dir)
	if role == "hold" {
		unlock, err := store.Lock(context.Background(), "apply", 0)
		fmt.Println(err)
		_, _ = io.Copy(io.Discard, os.Stdin) // until the parent is gone
		unlock()
		return
	}
	// A limit on the size of files stops a write halfway, as a full disk does.
	state, err := store.Load()
	if info, statErr := os.Stat(store.path()); err == nil && statErr == nil {
		limit := uint64(info.Size()) + 100
		state.Lineage = strings.Repeat("x", 1000)
		err = errors.Join(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: limit, Max: limit}), store.Save(state))
	}
	fmt.Println(err)
}

func child(t *testing.T, role string, store *Store) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), childEnv+"="+role+":"+store.dir)
	return cmd
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// stored returns a store that has the state of twoHosts, and that state.
func stored(t *testing.T) (*Store, *State) {
	t.Helper()
	w := applied(t, twoHosts)
	store, state := w.engine.Store(filepath.Join(t.TempDir(), "data")), w.state()
	if err := store.Save(state); err != nil {
		t.Fatal(err)
	}
	return store, state
}

func TestLoadingWritesNothing(t *testing.T) {
	store := newWorld(t).engine.Store(filepath.Join(t.TempDir(), "data"))
	state := must(store.Load())
	if _, err := os.Stat(store.dir); err == nil || store.Exists() || len(state.Lab.All()) > 0 {
		t.Errorf("the folder exists, or the state has %v", state.Lab.All())
	}
}

func TestSerialAndBackup(t *testing.T) {
	store, state := stored(t)
	first := must(os.ReadFile(store.path()))
	if err := store.Save(must(store.Load())); err != nil || !bytes.Equal(must(os.ReadFile(store.path())), first) {
		t.Fatalf("saving what was loaded changed the file: %v", err)
	}
	if got := fmt.Sprint(state.Forget(addr("host.a"))); got != "[app.a host.a]" {
		t.Errorf("it forgot %s", got)
	}
	if err := store.Save(state); err != nil {
		t.Fatal(err)
	}
	if loaded := must(store.Load()); loaded.Serial != 2 || len(loaded.Lab.All()) != 5 || !bytes.Equal(must(os.ReadFile(store.Backup())), first) {
		t.Errorf("the serial is %d with %d resources, or the backup is not the first version", loaded.Serial, len(loaded.Lab.All()))
	}
}

func TestUnreadableState(t *testing.T) {
	store, _ := stored(t)
	good := string(must(os.ReadFile(store.path())))
	for want, text := range map[string]string{
		"damaged: unexpected end":        good[:len(good)/2],
		"no format_version":              "{}",
		"no list of resources":           `{"format_version": 1}`,
		"format 2, and this one reads":   edit(t, good, `"format_version": 1`, `"format_version": 2`),
		"does not know that block type":  edit(t, good, `"address": "image.i"`, `"address": "picture.i"`),
		`does not know "colour"`:         edit(t, good, `"label"`, `"colour"`),
		"id or status is not valid":      edit(t, good, `"ready"`, `"steady"`),
		"it has host.b twice":            edit(t, good, `"address": "host.a"`, `"address": "host.b"`),
		"lives in host.a, which is miss": edit(t, good, `"address": "host.a"`, `"address": "host.c"`),
		"output.network: it has no type": edit(t, good, `"type"`, `"kind"`),
	} {
		if err := os.WriteFile(store.path(), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := store.Load(); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), store.path()) {
			t.Errorf("got %v, want the file's name and %q", err, want)
		}
	}
}

func TestFailingWriteLeavesTheOldFile(t *testing.T) {
	store, _ := stored(t)
	before := must(os.ReadFile(store.path()))
	if out := string(must(child(t, "fill", store).Output())); !strings.Contains(out, "cannot save the state") || !strings.Contains(out, syscall.EFBIG.Error()) {
		t.Errorf("the error is %q", out)
	}
	var names []string
	for _, entry := range must(os.ReadDir(store.dir)) {
		if names = append(names, entry.Name()); !bytes.Equal(must(os.ReadFile(filepath.Join(store.dir, entry.Name()))), before) {
			t.Errorf("%s is not the old state", entry.Name())
		}
	}
	wantSet(t, "files", names, "state.json", "state.json.backup")
}

func TestLockNamesItsHolderAndDiesWithIt(t *testing.T) {
	store, _ := stored(t)
	holder := child(t, "hold", store)
	stdin, stdout := must(holder.StdinPipe()), must(holder.StdoutPipe())
	defer stdin.Close()
	if err := holder.Start(); err != nil {
		t.Fatal(err)
	}
	if line := must(bufio.NewReader(stdout).ReadString('\n')); line != "<nil>\n" {
		t.Fatal(line)
	}
	if _, err := store.Lock(t.Context(), "plan", 0); err == nil || !strings.Contains(err.Error(), fmt.Sprintf("apply, process %d, since", holder.Process.Pid)) {
		t.Errorf("got %v", err)
	}
	if err := holder.Process.Kill(); err != nil || holder.Wait() == nil {
		t.Fatalf("the holder was not killed: %v", err)
	}
	must(store.Lock(t.Context(), "plan", 0))()
}

func TestLockTimeout(t *testing.T) {
	store, _ := stored(t)
	synctest.Test(t, func(t *testing.T) {
		time.AfterFunc(time.Minute, must(store.Lock(t.Context(), "apply", 0)))
		if _, err := store.Lock(t.Context(), "plan", 20*time.Second); err == nil || !strings.Contains(err.Error(), "locked by another vlab (apply") {
			t.Errorf("after too short a wait: %v", err)
		}
		interrupted, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := store.Lock(interrupted, "plan", time.Hour); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("after an interrupt: %v", err)
		}
		must(store.Lock(t.Context(), "plan", time.Hour))()
	})
}
