package sim

import (
	"errors"
	"strings"
)

// Kill makes a machine's board and BMC die. Its disk keeps what it holds.
func (m *Machines) Kill(mac string) {
	must(m.update(mac, func(r *record) { r.Dead, r.PoweredOn = true, false }))
}

// ReplaceBoard moves a machine's disk and counters to a working board with another MAC.
// The old board stays dead, with no disk.
func (m *Machines) ReplaceBoard(oldMAC, newMAC string) {
	var moved Machine
	must(m.update(oldMAC, func(r *record) { moved, r.Machine, r.Dead = r.Machine, Machine{MAC: r.MAC}, true }))
	moved.MAC = strings.ToLower(newMAC)
	must(m.update(newMAC, func(r *record) { r.Machine, r.Dead = moved, false }))
}

// SetPassword makes a machine's BMC accept only this password or, if it is empty, any.
func (m *Machines) SetPassword(mac, password string) {
	must(m.update(mac, func(r *record) { r.Password = password }))
}

// bmcFault returns why the machine's BMC cannot be used, or nil.
func (p *pass) bmcFault() error {
	switch {
	case p.machine.Dead:
		return errors.New("the BMC does not answer")
	case p.machine.Password != "" && p.secret != nil && strings.TrimSpace(string(p.secret.Data["password"])) != p.machine.Password:
		return errors.New("the BMC refuses the credentials")
	default:
		return nil
	}
}
