package cli

import (
	"fmt"

	"github.com/metalsync/metalsync/internal/plan"
)

func (a approver) abandon(machines []string) error {
	consent, err := plan.Abandon(a.local.Input, machines)
	if err != nil {
		return printableError(fmt.Errorf("nothing was written: %w", err))
	}
	if len(consent.After.Refusals) > 0 {
		return notWritten(a.cmd, consent.After.Refusals)
	}
	return a.write(consent)
}
