package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/trashcan"
)

type purger struct {
	*env
	trashSession
	all, everywhere, yes, dryRun bool
	timeout                      time.Duration
}

func newTrashPurge(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "purge pvc/NAME... | pv/NAME... | --all",
		Short: "Delete the disks of volumes in the trash, now",
		Long: `Delete the disks of volumes that are held or in the trash, now. It asks first,
and waits until their provisioners have removed them. That cannot be undone.

It never deletes a volume that is kept, that its owner retains, or whose disk
another volume names. Volumes in the trash that share a disk go only together.
One with no time limit, as that of a kept claim, goes only if you name it.

--all also waits for the claims that are still terminating, and purges their
volumes. It exits 1 if a volume that was asked for is left, and says why.`,
		Example: `  # Delete the disk of one deleted claim
  keeper trash purge pvc/db-data -n shop

  # Before a cluster is torn down, leave no disk behind
  keeper trash purge --all -A --yes`,
		ValidArgsFunction: e.completer(suggestTrash),
	}
	p := purger{env: e}
	everywhere := addAllNamespaces(cmd)
	cmd.Flags().BoolVar(&p.all, "all", false, "all volumes that the namespace has in the trash; with -A, the whole trash")
	cmd.Flags().BoolVarP(&p.yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&p.dryRun, "dry-run", false, "say what would change, and change nothing")
	durationVar(cmd.Flags(), &p.timeout, "timeout", 5*time.Minute, "how long to wait for the claims and the disks to go")
	output := newOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p.everywhere = *everywhere
		typed, err := p.parse(args)
		if err != nil {
			return err
		}
		var ctx context.Context
		if ctx, p.trashSession, err = e.openTrash(cmd); err != nil {
			return err
		}
		c, err := trashcan.Read(ctx, p.client.Listing(""), p.guard.Settings)
		if err != nil {
			return askAnAdmin(err, rightsToChangeTrash)
		}
		volumes, err := p.choose(c, typed)
		if err != nil {
			return err
		}
		plan := trashcan.PlanPurge(c, volumes, !p.all)
		if output.value != "json" {
			return p.carryOut(ctx, c, plan, e.Out)
		}
		// The list still has to come before the question.
		err = p.carryOut(ctx, c, plan, e.ErrOut)
		return errors.Join(err, printJSON(e.Out, struct {
			DryRun  bool               `json:"dryRun"`
			Volumes []*trashcan.Purged `json:"volumes"`
		}{p.dryRun, plan.Volumes}))
	}
	return cmd
}

func (p *purger) parse(args []string) ([]target, error) {
	switch {
	case p.everywhere && !p.all:
		return nil, errors.New("-A goes only with --all, since other namespaces may have claims of the same name. Give the namespace with -n")
	case p.everywhere && *p.flags.Namespace != "":
		return nil, errors.New("-A would reach beyond the namespace that -n names, so give only one of them")
	}
	typed, err := parseTrashTargets(args, p.all, "what to purge, as pvc/NAME or pv/NAME")
	return typed, errors.Join(err, checkTimeout(p.timeout))
}

// scope is the namespace of --all, which is empty with -A.
func (p *purger) scope() string {
	if p.everywhere {
		return ""
	}
	return p.trashSession.namespace
}

func (p *purger) choose(c *trash.Cluster, typed []target) (chosen []*trash.Volume, err error) {
	if p.all {
		return trashcan.Purgeable(c, p.scope()), nil
	}
	for _, t := range typed {
		var found *trash.Volume
		switch kind, _ := p.client.Kinds().Resolve(t.kind); kind.GroupKind {
		case object.VolumeKind:
			i := slices.IndexFunc(c.Volumes, func(v *trash.Volume) bool { return v.Name == t.name })
			if i < 0 {
				return nil, fmt.Errorf("there is no volume %q. To see the trash run: keeper trash list -A", t.name)
			}
			found = c.Volumes[i]
		case object.ClaimKind:
			if found, err = volumeOf(c, object.NewRef(object.ClaimKind, p.scope(), t.name)); err != nil {
				return nil, err
			}
		default:
			return nil, fmt.Errorf("%s/%s is neither a claim nor a volume. Name them as pvc/NAME or pv/NAME, or give --all", t.kind, t.name)
		}
		if !slices.Contains(chosen, found) {
			chosen = append(chosen, found)
		}
	}
	return chosen, nil
}

// volumeOf finds the one volume that a deleted claim had.
func volumeOf(c *trash.Cluster, claim object.Ref) (*trash.Volume, error) {
	found := slices.DeleteFunc(trashcan.WithoutRenewed(c.Volumes), func(v *trash.Volume) bool {
		stage := c.Stage(v)
		return v.Claim != claim || (stage == trash.InUse || stage == trash.Free) && !c.ClaimIsGoing(v)
	})
	switch len(found) {
	case 0:
		return nil, fmt.Errorf("the trash has no volume of %s. To see what it has run: keeper trash list -A", claim)
	case 1:
		return found[0], nil
	}
	return nil, fmt.Errorf("several volumes have had the claim %s. Name those that are to go, as pv/NAME:%s", claim, trashcan.Choices(c, found))
}

func (p *purger) carryOut(ctx context.Context, c *trash.Cluster, plan *trashcan.Purge, out io.Writer) error {
	var going []trashcan.Entry
	for _, one := range plan.Going() {
		going = append(going, one.Entry)
	}
	if len(going) > 0 {
		printEntries(out, going, true, c.Now)
	}
	if p.all {
		for _, entry := range trashcan.Entries(c, p.scope()) {
			if entry.State == trash.Retained {
				say(out, "pv/%s, of %s/%s, is not in the trash, and stays: its owner has set Retain.", entry.Volume, entry.Namespace, entry.Claim)
			}
		}
	}
	told := map[*trashcan.Purged]bool{}
	tell := func() {
		for _, one := range plan.Volumes {
			if told[one] || !one.Gone && one.Left == "" {
				continue
			}
			if told[one] = true; one.Gone {
				say(out, "pv/%s, of %s/%s, is purged.", one.Volume, one.Namespace, one.Claim)
			} else {
				say(out, "pv/%s, of %s/%s, is left, because %s", one.Volume, one.Namespace, one.Claim, one.Left)
			}
		}
	}
	tell()
	disks := phrase.Count(len(going), "disk")
	switch {
	case len(plan.Volumes) == 0:
		say(out, "%s", emptyTrash(p.scope(), len(trashcan.Purgeable(c, ""))))
		return nil
	case len(going) == 0:
		return plan.Err()
	case p.dryRun:
		say(out, "%s would be deleted. Nothing has changed (dry run).", disks)
		return plan.Err()
	case !p.yes:
		if err := p.confirm(ctx, "Delete "+disks+" for good?"); err != nil {
			return err
		}
	}
	say(p.ErrOut, "Waiting for %s to go.", disks)
	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	err := plan.Run(ctx, p.client, p.guard.Settings)
	tell()
	return err
}
