package export

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"
)

// BenchmarkRead reads a per-resource Yandex Cloud export, with three labels and a quoted Russian name in each row.
func BenchmarkRead(b *testing.B) {
	const rows = 50_000
	var text strings.Builder
	text.WriteString("billing_account_id,billing_account_name,cloud_id,cloud_name,folder_id,folder_name,resource_id,service_id,service_name," +
		"sku_id,sku_name,date,currency,pricing_quantity,pricing_unit,cost,credit,monetary_grant_credit,volume_incentive_credit,cud_credit," +
		"misc_credit,label.user_labels.team,label.user_labels.env,label.user_labels.app,locale,updated_at,exported_at\n")
	for row := range rows {
		resource, day := row/3, 1+row/5000
		fmt.Fprintf(&text, "dn2%017d,Example,b1c%017[1]d,cloud,b1g%017d,folder-%[2]d,fhm%017d,dn3%017d,Compute Cloud,dn4%017[4]d,", 1, resource%40, resource, row%9)
		fmt.Fprintf(&text, `"Ресурсы %d, 100%% vCPU",2026-09-%02d,RUB,%.4f,core*hour,%.6f,0,0,0,0,0,`, row%9, day, float64(row%977)/7, float64(row)/13)
		fmt.Fprintf(&text, "team-%d,env-%d,app-%d,ru,1790000000,2026-09-%02dT03:00:00Z\n", resource%12, resource%3, resource%200, day+1)
	}
	file := TextFile("year.csv", time.Time{}, text.String())
	b.SetBytes(file.Size)
	b.ReportAllocs()
	for b.Loop() {
		reader, err := Open(b.Context(), file, Options{}, nil)
		var row Row
		for err == nil {
			err = reader.Read(&row)
		}
		if !errors.Is(err, io.EOF) {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
}
