- type: compute.v1.Zone
  each: {region_id: ru-central1, status: UP}
  items: [{id: ru-central1-a}, {id: ru-central1-b}, {id: ru-central1-c, status: DOWN}, {id: ru-central1-d}]

- type: compute.v1.DiskType
  each: {zone_ids: [ru-central1-a, ru-central1-b, ru-central1-d]}
  items:
  - {id: network-hdd, description: Network storage with HDD backend}
  - {id: network-ssd, description: Network storage with SSD backend}
  - {id: network-ssd-nonreplicated, description: Non-replicated network storage with SSD backend}
  - {id: network-ssd-io-m3, description: Fast network storage with three replicas}

- type: compute.v1.Image
  kind: image
  each: {folder_id: standard-images, created_at: $ago/9d, status: READY, os: {type: LINUX}, storage_size: $gb/3, min_disk_size: $gb/10, pooled: true}
  items:
  - {name: ubuntu-2404-lts, family: ubuntu-2404-lts, description: Ubuntu 24.04 LTS}
  - {name: ubuntu-2204-lts, family: ubuntu-2204-lts, description: Ubuntu 22.04 LTS}
  - {name: ubuntu-2204-lts-previous, family: ubuntu-2204-lts, description: Ubuntu 22.04 LTS, created_at: $ago/40d}
  - {name: debian-12, family: debian-12, description: Debian 12}
  - {name: container-optimized-image, family: container-optimized-image, description: Ubuntu with Docker}

- type: serverless.functions.v1.ListRuntimesResponse
  items:
  - runtimes: [bash-2204, dotnet8, golang123, java21, kotlin20, nodejs22, php82, python312, python314]

# The statuses are made up, like the rest of the company.
- type: mdb.v1.Version
  each: {status: SUPPORTED}
  items:
  - {under: [yandex.cloud.mdb.postgresql.v1], id: '14', name: '14', status: LEGACY, updatable_to: ['15']}
  - {under: [yandex.cloud.mdb.postgresql.v1], id: '16', name: '16', updatable_to: ['17']}
  - {under: [yandex.cloud.mdb.postgresql.v1], id: '17', name: '17', status: ACTUAL}
  - {under: [yandex.cloud.mdb.mysql.v1], id: '8.0', name: '8.0', updatable_to: ['8.4']}
  - {under: [yandex.cloud.mdb.redis.v1], id: 8.1-valkey, name: '8.1', status: ACTUAL}
  - {under: [yandex.cloud.mdb.mongodb.v1], id: '7.0', name: '7.0', status: DEPRECATED, updatable_to: ['8.0'], eol_at: $in/120d} # finding: dev-mongo runs it
  - {under: [yandex.cloud.mdb.greenplum.v1], id: '6.28', name: '6.28'}
  - {under: [yandex.cloud.mdb.kafka.v1], id: '3.9', name: '3.9'}
  - {under: [yandex.cloud.mdb.opensearch.v1], id: '2.19', name: '2.19'}

- type: mdb.clickhouse.v1.Version
  items: [{under: [yandex.cloud.mdb.clickhouse.v1], id: '25.8', name: 25.8 LTS, lts: true, status: ACTUAL}]

- type: mdb.postgresql.v1.ResourcePreset
  each: &zones {zone_ids: [ru-central1-a, ru-central1-b, ru-central1-d]}
  items: &classes
  - {id: c3-c2-m4, cores: 2, memory: $gb/4}
  - {id: s3-c2-m8, cores: 2, memory: $gb/8}
  - {id: s3-c4-m16, cores: 4, memory: $gb/16}
  - {id: s3-c8-m32, cores: 8, memory: $gb/32}
  - {id: s3-c16-m64, cores: 16, memory: $gb/64}
  - {id: m3-c4-m32, cores: 4, memory: $gb/32}
- {type: mdb.mysql.v1.ResourcePreset, each: *zones, items: *classes}
- {type: mdb.clickhouse.v1.ResourcePreset, each: *zones, items: *classes}
- {type: mdb.mongodb.v1.ResourcePreset, each: *zones, items: *classes}
- {type: mdb.kafka.v1.ResourcePreset, each: *zones, items: *classes}
- {type: mdb.opensearch.v1.ResourcePreset, each: *zones, items: *classes}
- type: mdb.redis.v1.ResourcePreset
  each: *zones
  items: [{id: hm3-c2-m8, cores: 2, memory: $gb/8}, {id: hm3-c4-m16, cores: 4, memory: $gb/16}]
