package localplan

import (
	"fmt"

	"github.com/metalsync/metalsync/gitsync"
	"github.com/metalsync/metalsync/internal/inventory"
	"github.com/metalsync/metalsync/internal/syncs"
)

// StatusBranch opens the status branch of the clone around the working folder, as a plan finds it, and says
// which commit that is. The revision may be empty. The caller closes the commit.
func StatusBranch(revision string) (branch *gitsync.Commit, description string, err error) {
	l := &Local{options: Options{Inventory: revision}}
	if l.clone, err = gitsync.OpenLocal("."); err != nil {
		return nil, "", err
	}
	branch, name, err := l.statusBranch(syncs.DefaultStatusBranch)
	if err != nil {
		return nil, "", err
	}
	if branch == nil {
		return nil, "", fmt.Errorf("the clone has no branch %s; run %s, or name another with --inventory", syncs.DefaultStatusBranch, fetchBranch(syncs.DefaultStatusBranch))
	}
	statuses, err := inventory.Statuses(branch.Tree())
	if err == nil && len(statuses) == 0 {
		err = fmt.Errorf("%s is not a status branch: it has no NAMESPACE/NAME/status.yaml; name the right one with --inventory", name)
	}
	if err != nil {
		_ = branch.Close()
		return nil, "", err
	}
	return branch, fmt.Sprintf("%s at %s", name, branch.Hash[:8]), nil
}
