package billing

import (
	"fmt"
	"strings"
)

// A question is a call, and the SQL that gets the same answer from the plain table of charges.
// The first value of the SQL's first row must appear in the reply.
type question struct{ operation, args, sql string }

const (
	year = "2025-09-21..2026-09-20" // all that is loaded
	net  = "sum(cost + credit)"
	team = `"label.user_labels.team"`
	env  = `"label.user_labels.env"`
	// teamByRules is the dimension team of uncachedConfig.
	teamByRules = "CASE WHEN lower(" + team + ") = 'team-2' THEN 'team-1' WHEN " + team + " IS NOT NULL THEN lower(" + team + ") WHEN folder_name = 'folder-0' THEN 'team-3' END"
	// A forecast or a search for anomalies is not SQL's work, so DuckDB only reads the daily series that they start from.
	dailySeries = "SELECT list(amount ORDER BY date) FROM (SELECT %[1]s, date, sum(cost + credit - monetary_grant_credit)::DOUBLE AS amount " +
		"FROM charges WHERE date >= '%[2]s' GROUP BY ALL) GROUP BY %[1]s"
)

func during(period string) string {
	from, to, _ := strings.Cut(period, "..")
	return fmt.Sprintf("date BETWEEN '%s' AND '%s'", from, to)
}

// top gives the ten largest groups, with the total and the count of all.
func top(by, where string) string {
	return fmt.Sprintf("SELECT round(sum(%[1]s) OVER (), 2), count() OVER (), %[2]s, %[1]s AS net FROM charges WHERE %[3]s GROUP BY %[2]s ORDER BY abs(net) DESC LIMIT 10",
		net, by, where)
}

func breakdown(period, by, column, filter, where string) question {
	sql := top(column, during(period)+where)
	if strings.HasPrefix(column, "sku") {
		sql = strings.Replace(sql, " AS net", " AS net, sum(cost), sum(pricing_quantity)", 1)
	}
	return question{"cost_breakdown", strings.TrimSpace(fmt.Sprintf("period=%s by=%s %s", period, by, filter)), sql}
}

// movers gives the ten groups that changed most, and the cost and quantity of each SKU in both periods.
func movers(by, before, after string) string {
	both := fmt.Sprintf("FROM charges WHERE %s OR %s", during(before), during(after))
	return fmt.Sprintf(`SELECT round(sum(later) OVER (), 2), * FROM (SELECT %[1]s, coalesce(%[2]s FILTER (%[3]s), 0) AS earlier, coalesce(%[2]s FILTER (%[4]s), 0) AS later %[5]s GROUP BY %[1]s)
		ORDER BY abs(later - earlier) DESC LIMIT 10; SELECT sku_id, %[4]s AS side, sum(cost), sum(credit), sum(pricing_quantity) %[5]s GROUP BY ALL`,
		by, net, during(before), during(after), both)
}

var questions = []question{
	breakdown(year, "service", "service_id", "", ""),
	breakdown(year, "label.team", team, "", ""),
	breakdown(year, "sku", "sku_id", "", ""),
	breakdown(year, "resource", "resource_id", "", ""),
	breakdown(year, "label.team,label.env", team+", "+env, "", ""),
	breakdown(year, "sku", "sku_id", "filter=label.team=team-1", " AND "+team+" = 'team-1'"),
	breakdown(year, "resource", "resource_id", "filter=label.team=team-1", " AND "+team+" = 'team-1'"),
	breakdown(year, "team", teamByRules, "", ""),
	breakdown(year, "service", "service_id", "filter=folder!=folder-0,sku=*vCPU*", " AND folder_name != 'folder-0' AND sku_name ILIKE '%vCPU%'"),
	breakdown("2025-11-17..2026-08-09", "service", "service_id", "", ""),
	breakdown("2025-11-17..2026-08-09", "resource", "resource_id", "", ""),
	breakdown("2026-08-01..2026-08-31", "resource", "resource_id", "", ""),
	breakdown("2026-08-22..2026-09-20", "sku", "sku_id", "", ""),
	{"cost_summary", "", top("service_id", during("2026-09-01..2026-09-20")) + "; " +
		strings.Split(movers("service_id", "2026-08-01..2026-08-20", "2026-09-01..2026-09-20"), ";")[0] + "; " + fmt.Sprintf(dailySeries, "service_id", "2025-09-21")},
	{"cost_trend", "period=" + year + " by=service",
		"SELECT round(sum(" + net + ") OVER (), 2), date_trunc('month', date) AS month, service_id, " + net + " FROM charges GROUP BY month, service_id"},
	{"cost_compare", "period=2026-Q2", movers("service_id", "2026-01-01..2026-03-31", "2026-04-01..2026-06-30")},
	{"cost_compare", "period=2026-08 by=resource", movers("resource_id", "2026-07-01..2026-07-31", "2026-08-01..2026-08-31")},
	{"cost_forecast", "until=year", "SELECT round(sum(cost + credit - monetary_grant_credit), 2) FROM charges WHERE date >= '2026-01-01'; " +
		fmt.Sprintf(dailySeries, "service_id", "2025-09-21")},
	{"cost_anomalies", "", "SELECT 'anomalies'; " + fmt.Sprintf(dailySeries, "service_id, folder_id", "2026-05-01")},
	{"cost_resource", "period=" + year + " id=" + resourceID(0), top("sku_id", "resource_id = '"+resourceID(0)+"'") +
		"; SELECT min(date), max(date), arg_max(folder_name, date), arg_max(" + team + ", date), " + net + " FILTER (date > '2026-09-13') FROM charges WHERE resource_id = '" + resourceID(0) + "'"},
	{"cost_allocation", "period=" + year + " label=team",
		"SELECT round(sum(" + net + ") OVER (), 2), " + teamByRules + " AS team, " + net + ", sum(cost), " + net + " FILTER (folder_id IS NULL) FROM charges GROUP BY team; " +
			top("resource_id", teamByRules+" IS NULL")},
	{"cost_statement", "", "SELECT round(" + net + ", 2), sum(cost), sum(monetary_grant_credit), sum(volume_incentive_credit), sum(cud_credit) FROM charges WHERE " +
		during("2026-08-01..2026-08-31") + " GROUP BY billing_account_id"},
	{"cost_commitments", "", "SELECT 'period'; SELECT sku_id, sum(cud_credit) FROM charges WHERE date >= '2026-09-01' GROUP BY sku_id; " +
		"SELECT resource_id, sku_id, list(pricing_quantity) FROM charges WHERE date >= '2026-06-22' AND regexp_matches(sku_name, 'CPU|RAM') GROUP BY ALL"},
	{"cost_scope", "", "SELECT max(date), min(date), list(DISTINCT cloud_name), list(DISTINCT folder_name), list(DISTINCT service_name) FROM charges"},
}
