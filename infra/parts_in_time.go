package infra

import "time"

// attachments collect the links of successive versions of some wholes.
type attachments struct {
	links []Link
	last  map[[2]string]int // the place of the latest link, by part and whole
}

// add extends the latest link of the same two resources if it reaches the new one.
func (a *attachments) add(l Link) {
	key := [2]string{l.Part, l.Whole}
	at, known := a.last[key]
	switch {
	case l.Part == "":
	case known && a.links[at].Until.IsZero():
	case known && !a.links[at].Until.Before(l.From):
		a.links[at].Until = l.Until
	default:
		if a.last == nil {
			a.last = map[[2]string]int{}
		}
		a.last[key], a.links = len(a.links), append(a.links, l)
	}
}

// A life is the time for which a resource existed. A zero time is no limit.
type life struct{ created, deleted time.Time }

func livesOf[T any](versions []Version[T]) map[string]life {
	lives := make(map[string]life, len(versions))
	for _, v := range versions {
		lives[v.resource().ID] = life{v.resource().Created, v.Until}
	}
	return lives
}

func (l life) overlaps(link Link) bool {
	return (link.Until.IsZero() || l.created.Before(link.Until)) && (l.deleted.IsZero() || l.deleted.After(link.From))
}

// trim drops the limits of a link that come with the part's own beginning or end, as those of a boot disk do.
// Such a part never moved, which makes its costs much faster to sum.
func (l life) trim(link Link) Link {
	const together = 2 * time.Hour
	if l.created.IsZero() || link.From.Sub(l.created) < together {
		link.From = time.Time{}
	}
	if !l.deleted.IsZero() && l.deleted.Sub(link.Until) < together {
		link.Until = time.Time{}
	}
	return link
}
