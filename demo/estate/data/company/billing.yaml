- type: billing.v1.BillingAccount
  kind: account
  each: {created_at: $day/900, country_code: RU, currency: RUB, active: true}
  items:
  - {name: example-shop, balance: '640000.00'}
  - {name: foreign-account, balance: '1234.56'}

- type: billing.v1.BillableObjectBinding
  each: {effective_time: $day/900}
  items:
  - {under: [$account/example-shop], billable_object: {id: $cloud/example-shop, type: cloud}}
  - {under: [$account/foreign-account], billable_object: {id: $cloud/foreign-cloud, type: cloud}}

- type: billing.v1.Budget
  kind: budget
  each: {billing_account_id: $account/example-shop, created_at: $day/400, status: ACTIVE}
  items:
  - name: company-monthly # near miss: stays within its amount
    expense_budget: {reset_period: MONTHLY, amount: '800000', end_date: $yearend/1, notification_user_account_ids: [$user/finance], threshold_rules: [{type: PERCENT, amount: '80'}]}
  - name: ml-monthly # finding: runs out before each month ends
    cost_budget: {reset_period: MONTHLY, amount: '150000', end_date: $yearend/1, filter: {cloud_folders_filters: [{cloud_id: $cloud/example-shop, folder_ids: [$folder/ml]}]}}
  - name: dev-compute-quarterly
    expense_budget: {reset_period: QUARTER, amount: '90000', end_date: $yearend/1, filter: {service_ids: [dn22pas77ftg9h3f2djj], cloud_folders_filters: [{cloud_id: $cloud/example-shop, folder_ids: [$folder/dev]}]}}
  - name: low-balance
    balance_budget: {amount: '200000', end_date: $yearend/1}
  - name: migration-2024
    status: FINISHED
    cost_budget: {start_date: '2024-01-01', amount: '500000', end_date: '2024-06-30'}
  - name: foreign-budget
    cost_budget: {reset_period: MONTHLY, amount: '5000', end_date: $yearend/1, filter: {cloud_folders_filters: [{cloud_id: $cloud/example-shop, folder_ids: [$folder/foreign-partner]}]}}
