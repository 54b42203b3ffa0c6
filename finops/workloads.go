package finops

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/lists"
	"yclens/internal/yc"
)

// A Link says that one resource was a part of another. A zero time is no limit.
type Link struct {
	Part, Whole string
	From, Until time.Time
}

// days returns the days on which the link held for any length of time.
func (l Link) days() period.Period {
	days := period.Period{To: forever}
	if !l.From.IsZero() {
		days.From = period.Today(l.From)
	}
	if !l.Until.IsZero() {
		days.To = period.Today(l.Until)
	}
	return days
}

// digestOfLinks is digestOf for thousands of links and some texts, where JSON would take most of a cached call's time.
func digestOfLinks(links []Link, texts []string) string {
	buffer := make([]byte, 0, 64*len(links)+24*len(texts))
	for _, l := range links {
		buffer = append(append(append(append(buffer, l.Part...), 0), l.Whole...), 0)
		buffer = binary.AppendVarint(binary.AppendVarint(buffer, l.From.Unix()), l.Until.Unix())
	}
	for _, text := range texts {
		buffer = append(append(buffer, text...), 0)
	}
	return fmt.Sprintf("%x", sha256.Sum256(buffer))
}

const forever period.Day = 1 << 19

// workloads is the dimension in which each charge belongs to the largest whole that its resource is a part of.
func (v *view) workloads() *store.Workloads {
	return &store.Workloads{Parts: v.directory.parts, Labels: lists.Map(v.clusterLabels(), func(label yc.ClusterLabel) store.WorkloadLabel {
		return store.WorkloadLabel{Key: label.Key, Values: label.Values.String()}
	})}
}

// clusterLabels returns those that some row has.
func (v *view) clusterLabels() []yc.ClusterLabel {
	return lists.Filter(yc.ClusterLabels, func(label yc.ClusterLabel) bool { return slices.Contains(v.dictionary.LabelKeys, label.Key) })
}

// whole is a dimension like workload in which some chosen resources are wholes, even if they are parts of something larger.
const whole store.Dimension = "whole"

// wholes defines that dimension. Of the chosen ids, clusters are those that may be Kubernetes clusters, which labels in the export can name.
func wholes(links []Link, ids, clusters []string) *store.Workloads {
	chosen := map[string]bool{}
	for _, id := range ids {
		chosen[id] = true
	}
	w := &store.Workloads{Parts: stays(links, chosen)}
	for part, all := range w.Parts {
		if !slices.ContainsFunc(all, func(s store.Stay) bool { return chosen[s.Workload] }) {
			delete(w.Parts, part)
		}
	}
	for _, label := range yc.ClusterLabels {
		if named := lists.Filter(clusters, label.Values.MatchString); len(named) > 0 {
			w.Labels = append(w.Labels, store.WorkloadLabel{Key: label.Key, Values: "^(?:" + strings.Join(lists.Map(named, regexp.QuoteMeta), "|") + ")$"})
		}
	}
	return w
}

// labelledClusters returns the id if some row's labels name it as their cluster. Only then must every row be read to find its parts.
func (v *view) labelledClusters(ctx context.Context, id string) ([]string, error) {
	for _, label := range v.clusterLabels() {
		if values, err := v.snapshot.ValuesNear(ctx, v.scope, store.Label(label.Key), id); err != nil || slices.Contains(values, id) {
			return []string{id}, err
		}
	}
	return nil, nil
}

// stays follows links upwards, but not beyond the chosen resources, and returns where each part ends up, day by day.
func stays(links []Link, chosen map[string]bool) map[string][]store.Stay {
	t := linkTree{up: map[string][]Link{}, stays: map[string][]store.Stay{}}
	for _, link := range links {
		if !chosen[link.Part] {
			t.up[link.Part] = append(t.up[link.Part], link)
		}
	}
	for _, link := range links {
		t.staysOf(link.Part)
	}
	return t.stays
}

type linkTree struct {
	up    map[string][]Link
	stays map[string][]store.Stay
}

func (t linkTree) staysOf(id string) []store.Stay {
	if known, ok := t.stays[id]; ok {
		return known
	}
	own := []store.Stay{{Workload: id}}
	if len(t.up[id]) == 0 {
		return own
	}
	t.stays[id] = own // a label can name anything, so links can run in a circle
	changes := []period.Day{0}
	for _, link := range t.up[id] {
		changes = append(changes, link.days().From, link.days().To+1)
		for _, stay := range t.staysOf(link.Whole) {
			changes = append(changes, stay.From)
		}
	}
	var found []store.Stay
	for _, day := range slices.Compact(slices.Sorted(slices.Values(changes))) {
		if in := t.workloadOn(id, day); day <= forever && (len(found) == 0 || found[len(found)-1].Workload != in) {
			found = append(found, store.Stay{From: day, Workload: in})
		}
	}
	t.stays[id] = found
	return found
}

func (t linkTree) workloadOn(id string, day period.Day) string {
	for _, link := range t.up[id] {
		if link.days().Contains(day) {
			for _, stay := range slices.Backward(t.staysOf(link.Whole)) {
				if stay.From <= day {
					return stay.Workload
				}
			}
		}
	}
	return id
}
