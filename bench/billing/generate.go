// Package billing measures the billing store beside DuckDB, on generated exports.
package billing

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"

	"yclens/finops/period"
)

// Options size a benchmark.
type Options struct {
	Rows    int
	Seed    uint64
	DuckDB  string    // the command; empty to measure yclens alone
	Repeats int       // of each query
	Log     io.Writer // told of each step
}

// The shape of the generated estate.
const (
	days            = 365
	skusPerResource = 4
	folders         = 30
	services        = 12
	skusPerService  = 8
	teams           = 12
	appsPerFolder   = 5
	// One resource in so many is replaced by a new one each week.
	shortLivedOneIn = 4
)

var (
	lastDay  = period.Date(2026, 9, 20)
	firstDay = lastDay - days + 1
)

const header = "billing_account_id,billing_account_name,cloud_id,cloud_name,folder_id,folder_name,resource_id,service_id,service_name," +
	"sku_id,sku_name,date,currency,pricing_quantity,pricing_unit,cost,credit,monetary_grant_credit,volume_incentive_credit,cud_credit," +
	"misc_credit,label.user_labels.team,label.user_labels.env,label.user_labels.app,locale,updated_at,exported_at\n"

// line is one resource's use of one SKU, which gives a row each day.
type line struct {
	resource               int
	place, product, labels string
	quantity               float64
	price                  float64
	granted                bool
}

func id(prefix string, n int) string {
	return fmt.Sprintf("%s%017x", prefix, uint64(n+1)*0x9e3779b97f4a7c15)
}

func resourceID(n int) string { return id("fhm", n) }

func newLines(count int, random *rand.Rand) []line {
	var lines []line
	for resource := 0; len(lines) < count; resource++ {
		folder, firstSKU := random.IntN(folders), random.IntN(skusPerService)
		service := min(random.IntN(services), random.IntN(services)) // some services are much more common
		labels := ",,"
		if random.IntN(100) < 85 {
			team := (folder + random.IntN(3)) % teams // a few teams share a folder
			labels = fmt.Sprintf("team-%d,env-%d,app-%d-%d", team, random.IntN(3), folder, random.IntN(appsPerFolder))
		}
		if resource == 0 {
			folder, labels = 0, "team-1,env-0,app-0-0" // the questions name this resource, folder and team, whatever the size and seed
		}
		granted := random.IntN(5) == 0
		for n := range skusPerResource {
			sku := service*skusPerService + (firstSKU+n)%skusPerService
			lines = append(lines, line{
				place:    fmt.Sprintf("%s,Example,%s,cloud-%d,%s,folder-%d", id("dn2", 0), id("b1c", folder%3), folder%3, id("b1g", folder), folder),
				product:  fmt.Sprintf(`%s,Service %d,%s,"Ресурсы %d, 100%% vCPU"`, id("dn3", service), service, id("dn4", sku), sku),
				resource: resource,
				labels:   labels, quantity: 24 * (1 + random.ExpFloat64()), price: 0.05 + float64(sku)/50, granted: granted,
			})
		}
	}
	return lines[:count]
}

// generate writes a per-resource export of a year into dir, and returns its path.
func generate(ctx context.Context, dir string, o Options) (string, error) {
	if o.Rows < days {
		return "", fmt.Errorf("a year needs at least %d rows", days)
	}
	fmt.Fprintf(o.Log, "generating %d rows\n", o.Rows)
	random := rand.New(rand.NewPCG(o.Seed, 0))
	lines := newLines((o.Rows+days-1)/days, random)
	return writeExport(ctx, filepath.Join(dir, "year.csv"), header, func(out io.Writer) {
		for n := 0; n < days && ctx.Err() == nil; n++ {
			day := firstDay + period.Day(n)
			date, exported := day.String(), (day + 1).Time()
			times := fmt.Sprint(exported.Unix(), ",", exported.Format("2006-01-02T15:04:05Z"))
			for _, l := range lines[:(n+1)*o.Rows/days-n*o.Rows/days] {
				quantity, credit := l.quantity*(0.9+0.2*random.Float64()), "0"
				if l.granted {
					credit = fmt.Sprintf("%.6f", -quantity*l.price/2)
				}
				resource := l.resource
				if resource%shortLivedOneIn == shortLivedOneIn-1 {
					resource += n / 7 * len(lines)
				}
				fmt.Fprintf(out, "%s,%s,%s,%s,RUB,%.4f,core*hour,%.6f,%s,%[7]s,0,0,0,%s,ru,%s\n", l.place, resourceID(resource), l.product, date, quantity, quantity*l.price, credit, l.labels, times)
			}
		}
	})
}

// writeExport creates a file, and returns its path once it is on the disk.
func writeExport(ctx context.Context, path, header string, writeRows func(out io.Writer)) (string, error) {
	file, err := os.Create(path)
	if err != nil {
		return "", err
	}
	out := bufio.NewWriterSize(file, 1<<20)
	fmt.Fprint(out, header)
	writeRows(out)
	return path, errors.Join(ctx.Err(), out.Flush(), file.Sync(), file.Close())
}
