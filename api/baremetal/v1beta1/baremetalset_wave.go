package v1beta1

import (
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // A static binary may run where there is no zone database.

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const week = 7 * 24 * time.Hour

var percentage = regexp.MustCompile(`^([1-9][0-9]?|100)%$`)

// MaintenanceWindow is the times of the week at which a reinstall may start.
type MaintenanceWindow struct {
	// Days lists the days on which the window opens, such as Sat or Saturday. The default is every day.
	// +optional
	Days []string `json:"days,omitempty"`

	// Start is the time at which it opens, on the 24-hour clock, such as "22:00".
	Start string `json:"start"`

	// Duration is how long it stays open, such as 4h or 90m. It is at most 168h.
	Duration string `json:"duration"`

	// TimeZone is an IANA name, such as Europe/Berlin. The default is UTC.
	// +optional
	TimeZone string `json:"timeZone,omitempty"`
}

// WaveStatus is where the approved reinstalls stand. The lists hold hostnames.
type WaveStatus struct {
	// Waiting counts the approved hosts whose turn has not come.
	Waiting int `json:"waiting"`

	// Draining lists the hosts whose turn has come, and that are not yet wiped.
	// +optional
	// +listType=atomic
	Draining []string `json:"draining,omitempty"`

	// Reinstalling lists the hosts that are being wiped or installed.
	// +optional
	// +listType=atomic
	Reinstalling []string `json:"reinstalling,omitempty"`

	// Failed lists the hosts whose reinstall has failed.
	// +optional
	// +listType=atomic
	Failed []string `json:"failed,omitempty"`
}

// Opens returns now if the window is open or nil, and otherwise the time at which it next opens.
// A window that is not valid returns a time a week ahead.
func (w *MaintenanceWindow) Opens(now time.Time) time.Time {
	if w == nil {
		return now
	}
	var v setFaults
	s := v.window(field.NewPath("maintenanceWindow"), w)
	for offset := -8; len(v.list) == 0; offset++ {
		year, month, day := now.In(s.zone).Date()
		start := time.Date(year, month, day+offset, s.start.Hour(), s.start.Minute(), 0, 0, s.zone)
		weekday := time.Date(year, month, day+offset, 0, 0, 0, 0, time.UTC).Weekday()
		switch {
		case len(s.days) > 0 && !s.days[weekday]:
		case start.After(now):
			return start
		case now.Before(start.Add(s.duration)):
			return now
		}
	}
	return now.Add(week)
}

// schedule is a window as it is parsed.
type schedule struct {
	days     map[time.Weekday]bool
	start    time.Time
	duration time.Duration
	zone     *time.Location
}

func (v *setFaults) wave(path *field.Path, spec *OpenStackBaremetalSetSpec) {
	if limit := spec.MaxUnavailable; limit != nil {
		v.check(limit.Type == intstr.Int && limit.IntVal > 0 || percentage.MatchString(limit.StrVal), path.Child("maxUnavailable"), limit.String(),
			"write a number from 1, without quotes, or a percentage from 1% to 100%")
	}
	if spec.MaintenanceWindow != nil {
		v.window(path.Child("maintenanceWindow"), spec.MaintenanceWindow)
	}
}

func (v *setFaults) window(path *field.Path, w *MaintenanceWindow) schedule {
	s := schedule{days: map[time.Weekday]bool{}}
	for i, name := range w.Days {
		day, ok := parseWeekday(name)
		v.check(ok, path.Child("days").Index(i), name, "write one day per item, in English, such as Sat or Saturday")
		s.days[day] = true
	}
	var err error
	s.start, err = time.Parse("15:04", w.Start)
	v.check(err == nil, path.Child("start"), w.Start, `write a time on the 24-hour clock, such as "22:00"`)
	s.duration, err = time.ParseDuration(w.Duration)
	v.check(err == nil && s.duration >= time.Minute && s.duration <= week, path.Child("duration"), w.Duration,
		"write a duration from 1m to 168h, such as 4h or 90m")
	s.zone, err = time.LoadLocation(w.TimeZone)
	v.check(err == nil && w.TimeZone != "Local", path.Child("timeZone"), w.TimeZone, "write an IANA name, such as Europe/Berlin or UTC")
	return s
}

func parseWeekday(name string) (time.Weekday, bool) {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if strings.EqualFold(name, day.String()) || strings.EqualFold(name, day.String()[:3]) {
			return day, true
		}
	}
	return 0, false
}
