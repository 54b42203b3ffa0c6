package store

import "yclens/finops/export"

// textColumns names the column of each text. The five names that have none share the column names.
var textColumns = [export.Texts]string{
	export.AccountID: "account", export.CloudID: "cloud", export.FolderID: "folder", export.ServiceID: "service", export.SKUID: "sku",
	export.ResourceID: "resource", export.ResourceName: "resource_name", export.Unit: "unit", export.Currency: "currency",
	export.LabelSet: "labels", export.ChargeCategory: "category", export.PricingCategory: "pricing_category",
	export.CommitmentID: "commitment", export.CommitmentName: "commitment_name",
	export.CommitmentStatus: "commitment_status", export.CommitmentUnit: "commitment_unit",
}

// The column names holds the names of namedDimensions, in that order, with a byte between them that UTF-8 never has.
var (
	namedDimensions = [...]Dimension{Account, Cloud, Folder, Service, SKU}
	nameTexts       = [...]export.Text{export.AccountName, export.CloudName, export.FolderName, export.ServiceName, export.SKUName}
)

const nameSeparator = "\xff"

// measureColumns names the column of each number. Cost is stored with its credits added, so that the usual question reads one column.
var measureColumns = [export.Measures]string{
	export.Cost: "net", export.Credit: "credit", export.GrantCredit: "grant_credit", export.VolumeCredit: "volume_credit",
	export.CUDCredit: "cud_credit", export.MiscCredit: "misc_credit", export.Quantity: "quantity", export.Amortization: "amortization",
	export.ListCost: "list_cost", export.ContractedCost: "contracted_cost", export.CommitmentQuantity: "commitment_quantity",
}

// A measureSet has the measures that are not zero throughout some rows. The others are neither written nor read.
type measureSet uint32

func (s measureSet) has(m export.Measure) bool { return m == export.Cost || s&(1<<m) != 0 }

// columns returns the columns of those of the measures that are in the set.
func (s measureSet) columns(measures ...export.Measure) (columns []string) {
	for _, m := range measures {
		if s.has(m) {
			columns = append(columns, measureColumns[m])
		}
	}
	return columns
}

// moneyMeasures are those of Amounts, in the order of Amounts.fields.
var moneyMeasures = []export.Measure{
	export.Cost, export.Credit, export.GrantCredit, export.VolumeCredit, export.CUDCredit, export.MiscCredit, export.Amortization,
}
