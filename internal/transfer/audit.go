package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/db"
	"github.com/intake/intake/internal/archive"
	"github.com/intake/intake/internal/audit"
	"github.com/intake/intake/internal/bagit"
	"github.com/intake/intake/internal/bagit/checksums"
	"github.com/intake/intake/internal/transfer/filetree"
)

const filesAtOnce = 256

var (
	errNoSharedDir = errors.New("this server has no shared directory to read bags from: start it with --shared-dir")
	errUnmounted   = errors.New("the shared directory is empty: is it mounted?")
)

// Audit implements audit.Shelf. It takes one bag in a turn, since one may take hours.
func (s *Service) Audit(ctx context.Context, turn *audit.Turn) (last int64, err error) {
	if turn.ProjectID != nil {
		return 0, nil
	}
	rows, err := db.Get(ctx, s.db, turn.Actor, func(tx *db.Tx) ([]db.Transfer, error) {
		return tx.ListBagsToAudit(ctx, db.ListBagsToAuditParams{After: turn.After, Most: 1})
	})
	if len(rows) == 0 {
		return 0, err
	}
	row := rows[0]
	found, hash := s.lookAt(ctx, turn, row)
	turn.Count(row.Name, found)
	if found.Unchecked != nil {
		return row.Seq, nil
	}
	return row.Seq, s.db.InTenant(ctx, turn.Actor, func(tx *db.Tx) error {
		if found.Fault != "" {
			return audit.Found(ctx, tx, db.RecordDamageParams{TransferID: &row.ID, Name: row.Name}, found)
		}
		if _, err := audit.Restored(ctx, tx, row.ID, row.Name); err != nil {
			return err
		}
		return tx.AdoptBagHash(ctx, db.AdoptBagHashParams{ID: row.ID, BagSHA256: hash})
	})
}

func (s *Service) lookAt(ctx context.Context, turn *audit.Turn, row db.Transfer) (found audit.Finding, hash string) {
	if s.shared == "" {
		return audit.Finding{Unchecked: errNoSharedDir}, ""
	}
	err := s.shared.in(row.Path, func(root *os.Root) (err error) {
		if found, err = readBag(ctx, turn, root, row.Unscanned > 0); err == nil {
			hash, err = hashOfBag(root)
		}
		return err
	})
	_, invalid := errors.AsType[*checksums.InvalidError](err)
	_, replaced := errors.AsType[*archive.RefusedError](err)
	_, gone := s.shared.lstat(row.Path)
	switch {
	case s.Ping(ctx) != nil:
		found = audit.Finding{Unchecked: errUnmounted}
	case filetree.Missing(gone):
		found = audit.Finding{Fault: schema.FaultMissing, Detail: "the stored bag is gone"}
	case invalid || replaced || filetree.Missing(err):
		found = audit.Finding{Fault: schema.FaultChanged, Detail: "the stored bag has changed: " + strings.ReplaceAll(err.Error(), "\n", "; ")}
	case err != nil:
		found = audit.Finding{Unchecked: err}
	case hash != cmp.Or(row.BagSHA256, hash):
		found = audit.Finding{Fault: schema.FaultChanged, Detail: "the stored bag has been rewritten, manifests and all"}
	}
	return found, hash
}

// readBag tests every checksum. If some files were let through unscanned, the scanner may still refuse them.
func readBag(ctx context.Context, turn *audit.Turn, root *os.Root, someUnscanned bool) (whole audit.Finding, err error) {
	bag, err := bagit.Open(ctx, root.FS())
	if err != nil {
		return whole, err
	}
	for files := range slices.Chunk(slices.Collect(bag.Files()), filesAtOnce) {
		for i, found := range audit.Look(files, func(file checksums.File) audit.Finding { return readBagged(ctx, turn, root, bag, file.Path) }) {
			switch {
			case found.Unchecked != nil:
				return whole, found.Unchecked
			case found.Fault != "" && whole.Fault == "":
				whole.Fault, whole.Detail = found.Fault, fmt.Sprintf("%s was found in %q", found.Threat, files[i].Path)
			case !someUnscanned || !errors.Is(found.Unscanned, audit.ErrUnscannable):
				whole.Unscanned = cmp.Or(whole.Unscanned, found.Unscanned)
			}
		}
	}
	return whole, bag.Verdict()
}

func readBagged(ctx context.Context, turn *audit.Turn, root *os.Root, bag *bagit.Bag, name string) audit.Finding {
	file, err := filetree.Follow(root, name)
	if err != nil {
		return audit.Finding{Unchecked: err}
	}
	defer file.Close()
	hasher := checksums.NewHasher(bag.Needs(name))
	found, err := turn.Read(ctx, file, hasher)
	if err != nil {
		return audit.Finding{Unchecked: err}
	}
	bag.Record(name, hasher.Sums())
	return found
}

// addDamage says of each stored package whether it is withheld.
func addDamage(ctx context.Context, tx *db.Tx, transfers ...schema.Transfer) error {
	packages := map[uuid.UUID]*schema.Package{}
	var ids []uuid.UUID
	for _, t := range transfers {
		if t.Package != nil {
			packages[t.ID], ids = t.Package, append(ids, t.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	rows, err := tx.ListDamageAmong(ctx, ids)
	for _, row := range rows {
		packages[row.SubjectID].Damage = new(audit.PublicDamage(row))
	}
	return err
}

func (s *Service) refuseDamaged(ctx context.Context, actor db.Actor, stored db.Transfer) error {
	damage, err := db.Get(ctx, s.db, actor, func(tx *db.Tx) ([]db.Damage, error) { return tx.ListDamageAmong(ctx, []uuid.UUID{stored.ID}) })
	if len(damage) > 0 {
		return schema.Refuse(schema.CodeDamaged, "this package is withheld, since %s: restore it from a backup and run an audit, or submit its content again", damage[0].Detail)
	}
	return err
}
