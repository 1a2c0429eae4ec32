package sim

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

// Machines is the simulated hardware. It outlives any one simulator or cluster.
//
// Several processes may open one folder: nothing is cached, and changes take a
// file lock. The methods that return no error are for tests, and panic if the
// folder is damaged after it was opened: a zero count would pass for "no wipe".
type Machines struct {
	dir string

	mu     sync.Mutex
	memory map[string]record
}

// OpenMachines keeps machines in dir, a file for each, or in memory if dir is empty.
func OpenMachines(dir string) (*Machines, error) {
	m := &Machines{dir: dir}
	if dir == "" {
		return m, nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fmt.Errorf("creating the folder of simulated machines: %w", err)
	}
	if _, err := m.list(); err != nil {
		return nil, err
	}
	return m, nil
}

// Get returns the machine with a boot MAC or, failing that, a BMC address. One never seen is blank.
func (m *Machines) Get(mac string) Machine {
	return must(m.read(mac)).Machine
}

// All returns every machine seen so far, sorted by MAC.
func (m *Machines) All() []Machine {
	records := must(m.list())
	all := make([]Machine, len(records))
	for i, r := range records {
		all[i] = r.Machine
	}
	slices.SortFunc(all, func(a, b Machine) int { return cmp.Compare(a.MAC, b.MAC) })
	return all
}

// Fail makes a step fail on a machine from its next attempt until Heal.
func (m *Machines) Fail(mac string, step Step) {
	if !slices.Contains(steps, step) {
		panic(fmt.Sprintf("sim: no step is called %q", step))
	}
	must(m.update(mac, func(r *record) { r.Failing = append(slices.Clip(r.Failing), step) }))
}

// Heal undoes Fail for the given steps or, given none, for all. The host recovers at its next retry.
func (m *Machines) Heal(mac string, only ...Step) {
	must(m.update(mac, func(r *record) {
		r.Failing = slices.DeleteFunc(slices.Clone(r.Failing), func(s Step) bool {
			return len(only) == 0 || slices.Contains(only, s)
		})
	}))
}

var steps = []Step{StepRegister, StepInspect, StepDeploy, StepClean, StepPower}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (m *Machines) read(mac string) (record, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.load(mac)
}

// update applies change to a machine as one step, and returns the result.
func (m *Machines) update(mac string, change func(*record)) (record, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.dir != "" {
		lock := flock.New(filepath.Join(m.dir, ".lock"))
		if err := lock.Lock(); err != nil {
			return record{}, fmt.Errorf("locking %s: %w", m.dir, err)
		}
		defer lock.Close()
	}
	old, err := m.load(mac)
	if err != nil {
		return record{}, err
	}
	r := old
	if change(&r); reflect.DeepEqual(r, old) {
		return r, nil
	}
	return r, m.store(r)
}

func (m *Machines) load(mac string) (r record, err error) {
	mac = strings.ToLower(mac)
	if m.dir == "" {
		r = m.memory[mac]
	} else if r, err = readRecord(m.path(mac)); errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	r.MAC = mac
	return r, err
}

func (m *Machines) store(r record) error {
	if m.dir == "" {
		if m.memory == nil {
			m.memory = map[string]record{}
		}
		m.memory[r.MAC] = r
		return nil
	}
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	// A rename survives the death of the process. A sync for each step would set the pace of a large fleet.
	next := filepath.Join(m.dir, ".next")
	if err := os.WriteFile(next, append(data, '\n'), 0o644); err != nil {
		return err
	}
	return os.Rename(next, m.path(r.MAC))
}

func (m *Machines) list() ([]record, error) {
	if m.dir == "" {
		m.mu.Lock()
		defer m.mu.Unlock()
		return slices.Collect(maps.Values(m.memory)), nil
	}
	entries, err := os.ReadDir(m.dir)
	if err != nil {
		return nil, err
	}
	var records []record
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		r, err := readRecord(filepath.Join(m.dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		records = append(records, r)
	}
	return records, nil
}

func (m *Machines) path(mac string) string {
	return filepath.Join(m.dir, url.PathEscape(mac)+".json")
}

func readRecord(path string) (r record, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return r, err
	}
	if err := json.Unmarshal(data, &r); err != nil {
		return r, fmt.Errorf("%s is not a simulated machine (repair or remove it): %w", path, err)
	}
	return r, nil
}
