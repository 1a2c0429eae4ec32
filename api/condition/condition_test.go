package condition

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestReadyRepeatsTheWorstCondition(t *testing.T) {
	for want, observed := range map[string][]Condition{
		"Setup complete": {True("B", "b"), True("A", "a")},
		"not started":    {True("A", "a"), Unknown("B", "not started")},
		"waiting":        {Unknown("A", "a"), Waiting("B", "waiting")},
		"warning":        {Waiting("A", "a"), Failed("B", SeverityWarning, "warning")},
		"error":          {Failed("B", SeverityError, "error"), Failed("A", SeverityWarning, "a")},
	} {
		t.Run(want, func(t *testing.T) {
			g := NewWithT(t)
			got := Conditions{}.Next(time.Unix(1, 0), observed...)
			g.Expect([]Type{got[0].Type, got[1].Type, got[2].Type}).To(Equal([]Type{Ready, "A", "B"}))
			g.Expect(got[0].Message).To(Equal(want))
			g.Expect(got.IsTrue(Ready)).To(Equal(want == "Setup complete"))
		})
	}
}

func TestTransitionTimeMovesOnlyWithTheStatus(t *testing.T) {
	g := NewWithT(t)
	first := Conditions{}.Next(time.Unix(1, 0), Waiting("A", "1 of 3"), Waiting("B", "b"))
	second := first.Next(time.Unix(2, 0), Waiting("A", "2 of 3"), True("B", "b"))
	g.Expect(second.Get("A").LastTransitionTime.Unix()).To(BeEquivalentTo(1))
	g.Expect(second.Get("B").LastTransitionTime.Unix()).To(BeEquivalentTo(2))
}
