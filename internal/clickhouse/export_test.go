package clickhouse

var ReplicatedLayout = Layout{cluster: "main", replicas: 2}
