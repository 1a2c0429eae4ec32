// Package condition holds the status condition that the OpenStack family of
// APIs shares. It differs from metav1.Condition: it has a severity and no
// observed generation, and its reason may be empty.
//
// +kubebuilder:object:generate=true
package condition

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Type names one aspect of an object's state.
type Type string

// Ready summarises all other conditions and is always the first in a list.
const Ready Type = "Ready"

// Severity says how much a false condition matters.
type Severity string

// The severities, worst first.
const (
	SeverityError   Severity = "Error"
	SeverityWarning Severity = "Warning"
	SeverityInfo    Severity = "Info"
)

// Reason is the class of a condition's cause.
type Reason string

// The reasons that clients of these APIs know.
const (
	ReasonInit      Reason = "Init"
	ReasonRequested Reason = "Requested"
	ReasonError     Reason = "Error"
	ReasonReady     Reason = "Ready"
)

// Condition is one observation about an object.
type Condition struct {
	// Type of the condition, in CamelCase.
	Type Type `json:"type"`

	// Status is True, False or Unknown.
	Status metav1.ConditionStatus `json:"status"`

	// Severity is Error, Warning or Info. It is set only when the status is False.
	// +optional
	Severity Severity `json:"severity,omitempty"`

	// LastTransitionTime is when the status last changed.
	LastTransitionTime metav1.Time `json:"lastTransitionTime"`

	// Reason is Init, Requested, Error or Ready.
	// +optional
	Reason Reason `json:"reason,omitempty"`

	// Message describes the state for a person.
	// +optional
	Message string `json:"message,omitempty"`
}

// Conditions is a list with Ready first and the rest sorted by type.
type Conditions []Condition

// True returns a condition that holds.
func True(t Type, message string) Condition {
	return Condition{Type: t, Status: metav1.ConditionTrue, Reason: ReasonReady, Message: message}
}

// Unknown returns a condition on which work has not started.
func Unknown(t Type, message string) Condition {
	return Condition{Type: t, Status: metav1.ConditionUnknown, Reason: ReasonInit, Message: message}
}

// Waiting returns a condition that should come true without anyone's help.
func Waiting(t Type, message string) Condition {
	return Condition{Type: t, Status: metav1.ConditionFalse, Severity: SeverityInfo, Reason: ReasonRequested, Message: message}
}

// Failed returns a condition that something prevents from coming true.
func Failed(t Type, severity Severity, message string) Condition {
	return Condition{Type: t, Status: metav1.ConditionFalse, Severity: severity, Reason: ReasonError, Message: message}
}

// Get returns the condition of the given type, or nil.
func (cs Conditions) Get(t Type) *Condition {
	for i := range cs {
		if cs[i].Type == t {
			return &cs[i]
		}
	}
	return nil
}

// IsTrue reports whether the condition of the given type is present and holds.
func (cs Conditions) IsTrue(t Type) bool {
	c := cs.Get(t)
	return c != nil && c.Status == metav1.ConditionTrue
}

// Next returns the list that follows cs, given everything observed in one pass.
// Ready is derived: true when all the others are, otherwise a copy of the worst.
// A condition keeps its transition time while its status stays the same.
func (cs Conditions) Next(now time.Time, observed ...Condition) Conditions {
	next := append(Conditions{True(Ready, "Setup complete")}, observed...)
	for _, c := range observed {
		if c.badness() > next[0].badness() {
			next[0] = c
			next[0].Type = Ready
		}
	}
	slices.SortFunc(next[1:], func(a, b Condition) int { return cmp.Compare(a.Type, b.Type) })
	for i := range next {
		next[i].LastTransitionTime = metav1.NewTime(now.Truncate(time.Second))
		if old := cs.Get(next[i].Type); old != nil && old.Status == next[i].Status {
			next[i].LastTransitionTime = old.LastTransitionTime
		}
	}
	return next
}

func (c Condition) badness() int {
	switch {
	case c.Status == metav1.ConditionTrue:
		return 0
	case c.Status == metav1.ConditionUnknown:
		return 1
	case c.Severity == SeverityError:
		return 4
	case c.Severity == SeverityWarning:
		return 3
	default:
		return 2
	}
}
