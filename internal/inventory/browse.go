package inventory

import (
	"io/fs"
	"slices"
	"strings"
)

// Hosts returns the record of each host, and of each machine that is gone.
func Hosts(branch fs.FS) (records []*Host, err error) {
	err = each(branch, nil, func(r *Host) { records = append(records, r) }, hostsDir, tombstonesDir)
	return records, err
}

// Sets returns the record of each set.
func Sets(branch fs.FS) (records []*Set, err error) {
	err = each(branch, nil, func(r *Set) { records = append(records, r) }, setsDir)
	return records, err
}

// HostFiles returns the paths of all hosts' records, and then of the tombstones. It reads no file.
func HostFiles(branch fs.FS) []string {
	return slices.Concat(files(branch, hostsDir), files(branch, tombstonesDir))
}

// SetFiles returns the paths of all sets' records.
func SetFiles(branch fs.FS) []string {
	return files(branch, setsDir)
}

func files(branch fs.FS, dir string) []string {
	names, _ := fs.Glob(branch, "*/*/"+dir+"/*/*.yaml") // The pattern is sound.
	return names
}

// File is what the path of a record says.
type File struct {
	// Sync is the folder of the sync.
	Sync, Namespace, Name string
	Tombstone             bool
}

// ParseFile takes apart a path that HostFiles or SetFiles gave.
func ParseFile(path string) File {
	parts := strings.Split(path, "/")
	f := File{Sync: parts[0] + "/" + parts[1], Namespace: parts[3], Name: keyOf(path).Name, Tombstone: parts[2] == tombstonesDir}
	if i := strings.LastIndex(f.Name, "."); f.Tombstone && i > 0 {
		f.Name = f.Name[:i]
	}
	return f
}

// HostPath returns where the record of a host of that name is, or would be.
func (f File) HostPath() string {
	return f.Sync + "/" + hostsDir + "/" + f.Namespace + "/" + f.Name + ".yaml"
}

// ReadHost returns the record in one file.
func ReadHost(branch fs.FS, path string) (*Host, error) {
	return decode[Host](branch, path)
}

// ReadSet returns the record in one file.
func ReadSet(branch fs.FS, path string) (*Set, error) {
	return decode[Set](branch, path)
}
