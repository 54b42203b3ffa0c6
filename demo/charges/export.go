package charges

import (
	"bytes"
	"encoding/csv"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"yclens/demo/estate"
)

const (
	leadingColumns = "billing_account_id,billing_account_name,cloud_id,cloud_name,folder_id,folder_name,resource_id,service_id," +
		"service_name,sku_id,sku_name,date,currency,pricing_quantity,pricing_unit,cost,credit,monetary_grant_credit," +
		"volume_incentive_credit,cud_credit,misc_credit"
	// rewriteDelay is how long after its end a day's file is last rewritten.
	rewriteDelay = 3 * time.Hour
)

// Export writes one per-resource export file a day into dir, named like 20261008.csv.
// A file's modification time is set to its export time, so that files that are up to date can be skipped.
func (b *Book) Export(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for _, start := range b.Days() {
		path := filepath.Join(dir, start.Format("20060102")+".csv")
		exported := time.Unix(min(start.Add(day+rewriteDelay).Unix(), b.billedUntil().Unix()), 0).UTC()
		if old, err := os.Stat(path); err == nil && old.ModTime().Equal(exported) {
			continue
		}
		content, err := b.file(start, exported)
		if err != nil {
			return err
		}
		if err := errors.Join(renameio.WriteFile(path, content, 0o600), os.Chtimes(path, exported, exported)); err != nil {
			return err
		}
	}
	return nil
}

func (b *Book) file(start, exported time.Time) ([]byte, error) {
	rows := b.Rows(start)
	used := map[string]string{}
	for _, r := range rows {
		maps.Copy(used, r.Labels)
	}
	labelKeys := slices.Sorted(maps.Keys(used))
	header := strings.Split(leadingColumns, ",")
	for _, key := range labelKeys {
		header = append(header, "label.user_labels."+key)
	}
	records := [][]string{append(header, "locale", "updated_at", "exported_at")}

	trailer := []string{"en", strconv.FormatInt(exported.Unix(), 10), exported.Format(time.RFC3339)}
	date, account := start.Format(time.DateOnly), b.name(estate.BillingAccountID)
	for _, r := range rows {
		cloud := estate.CloudID
		if r.Folder == "" {
			cloud = ""
		}
		record := []string{
			estate.BillingAccountID, account, cloud, b.name(cloud), r.Folder, b.name(r.Folder), r.Resource,
			r.SKU.Service.ID, r.SKU.Service.Name, r.SKU.ID, r.SKU.Name, date, "RUB", r.Quantity.String(), r.SKU.Unit,
			r.Cost.String(), r.Credit().String(), r.Grant.String(), r.Volume.String(), r.CUD.String(), r.Misc.String(),
		}
		for _, key := range labelKeys {
			record = append(record, r.Labels[key])
		}
		records = append(records, append(record, trailer...))
	}
	var content bytes.Buffer
	err := csv.NewWriter(&content).WriteAll(records)
	return content.Bytes(), err
}

func (b *Book) name(id string) string {
	if id == "" {
		return ""
	}
	return estate.Field(b.estate.Get(id).Message, "name")
}
