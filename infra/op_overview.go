package infra

import (
	"cmp"
	"fmt"
	"slices"

	"yclens/internal/lists"
	"yclens/internal/op"
)

var (
	badStatuses = []string{"error", "crashed", "failed", "invalid", "renewal_failed", "not_ready", "not_connected", "missing"}
	badHealths  = []string{"dead", "degraded", "unhealthy"}
)

// problemText says what is wrong with a resource, or is empty. A stopped resource is not expected to be healthy.
func (r *Resource) problemText() string {
	if slices.Contains(badStatuses, r.Status) {
		return r.Status
	}
	return textIf(r.Status != "stopped" && slices.Contains(badHealths, r.Health), r.Health)
}

// capacity sums VMs and disks. Only running VMs count towards vCPU, memory and GPUs.
type capacity struct {
	folderID                               string
	running, cores, memory, gpus, diskSize int64
}

func (c *capacity) add(rec *record) {
	switch item := rec.item.(type) {
	case *Instance:
		if item.Status == "running" {
			c.running, c.cores, c.memory, c.gpus = c.running+1, c.cores+item.Cores, c.memory+item.MemoryBytes, c.gpus+item.GPUs
		}
	case *Disk:
		c.diskSize += item.Bytes
	}
}

type problem struct {
	*record
	what string
}

type overviewInput struct{ folderArgs }

func (overviewInput) recalledKinds() []*kind { return folderKinds() }

func overview(r *Reader, _ overviewInput) (*op.Reply, error) {
	r = r.recalling(folderKinds())
	// The kinds that have a health are read first, in case time runs out.
	workloads := lists.Filter(folderKinds(), func(k *kind) bool { return k.readOrder > 0 && k.readOrder < commonOrder })
	records := r.readKinds(append(workloads, nodes.kind))
	targetProblems := r.balancerProblems()
	records = append(records, r.readKinds(folderKinds()[len(workloads):])...)
	if err := r.Err(); err != nil {
		return nil, err
	}
	var (
		counts   counter
		total    capacity
		problems []problem
	)
	byFolder := map[string]*capacity{}
	for _, rec := range records {
		if rec.kind != folders.kind {
			counts.add(rec.kind.noun)
		}
		if rec.kind == Instances.kind || rec.kind == Disks.kind {
			if byFolder[rec.FolderID] == nil {
				byFolder[rec.FolderID] = &capacity{folderID: rec.FolderID}
			}
			byFolder[rec.FolderID].add(rec)
			total.add(rec)
		}
		if what := rec.problemText(); what != "" {
			problems = append(problems, problem{rec, what})
		}
	}
	problems = append(problems, targetProblems...)
	var perFolder []*capacity
	for _, folder := range r.chosen {
		if c := byFolder[folder.ID]; c != nil {
			perFolder = append(perFolder, c)
		}
	}
	slices.SortStableFunc(perFolder, func(a, b *capacity) int { return cmp.Compare(b.cores, a.cores) })

	const largestFolders = 10
	return r.call.Fit(len(problems), func(n int) *op.Reply {
		reply := &op.Reply{}
		reply.Fact("folders", op.Count(len(r.chosen)))
		reply.Fact("resources", op.Text(counts.String()))
		if len(perFolder) > 0 {
			reply.Fact("running_vms", op.Text(fmt.Sprintf("%d with %d vCPU, %s RAM", total.running, total.cores, SizeText(total.memory))+
				textIf(total.gpus > 0, fmt.Sprintf(", %d GPU", total.gpus))))
			reply.Fact("disk_size", op.Text(SizeText(total.diskSize)))
		}
		reply.Fact("unhealthy", op.Count(len(problems)))
		addRows(reply, "unhealthy", []string{"kind", "name", "folder", "problem"}, problems[:n], func(p problem) []string {
			return []string{p.kind.noun, p.Title(), r.FolderName(p.FolderID), p.what}
		})
		if len(perFolder) > 1 {
			addRows(reply, "by_folder", []string{"folder", "running_vms", "vcpu", "ram", "disk_size"}, perFolder[:min(len(perFolder), largestFolders)],
				func(c *capacity) []string {
					return []string{r.FolderName(c.folderID), fmt.Sprint(c.running), fmt.Sprint(c.cores), SizeText(c.memory), SizeText(c.diskSize)}
				})
		}
		if n < len(problems) || len(perFolder) > largestFolders {
			reply.Note("The tables show only their first rows. Give a folder to see the rest.")
		}
		r.noteRecalled(reply, "a folder")
		reply.Note("%s", UnreadServicesNote)
		reply.NoteGaps(r.Gaps())
		return reply
	}), nil
}

func (r *Reader) balancerProblems() []problem {
	if !r.checkAccess(networkTargets.kind) {
		return nil
	}
	var problems []problem
	for _, t := range r.targetsOf(r.attachments(r.readKinds(balancerKinds()), nil)) {
		if t.isUnhealthy() {
			problems = append(problems, problem{t.balancer, "target " + cmp.Or(t.instance, t.IP) + " " + t.Health})
		}
	}
	return problems
}
