- type: mdb.postgresql.v1.Cluster
  kind: db
  each: &cluster
    folder_id: $folder/prod
    created_at: $day/520
    environment: PRODUCTION
    network_id: $net/prod-net
    health: ALIVE
    status: RUNNING
    security_group_ids: [$sg/db]
    maintenance_window: {weekly_maintenance_window: {day: SUN, hour: 2}}
    monitoring: [{name: Console, description: Console charts, link: 'https://console.yandex.cloud/folders/$folder/prod/monitoring'}]
    labels: {team: shop, env: prod, owner: backend}
  items:
  - name: orders-pg
    description: Orders and payments
    deletion_protection: true
    is_ha: true
    config: &pg
      version: '16'
      resources: &pgsize {resource_preset_id: s3-c4-m16, disk_size: $gb/200, disk_type_id: network-ssd}
      pooler_config: {pooling_mode: TRANSACTION}
      backup_window_start: {hours: 1}
      backup_retain_period_days: 7
      access: {web_sql: true}
      performance_diagnostics: {enabled: true, sessions_sampling_interval: 60, statements_sampling_interval: 600}
      postgresql_config_16:
        user_config: {max_connections: 400}
        effective_config: &pgsettings {max_connections: 400, shared_buffers: $gb/4, temp_buffers: 8388608, work_mem: 4194304, maintenance_work_mem: 67108864, wal_level: WAL_LEVEL_LOGICAL, synchronous_commit: SYNCHRONOUS_COMMIT_ON, checkpoint_timeout: 300000, max_wal_size: $gb/8, random_page_cost: 1, default_statistics_target: 1000, log_min_duration_statement: -1, timezone: Europe/Moscow, autovacuum_max_workers: 3}
        default_config: {<<: *pgsettings, max_connections: 800}
  - name: staging-pg # finding: stopped, but on local disks, so all of it is billed
    folder_id: $folder/staging
    created_at: $day/400
    environment: PRESTABLE
    network_id: $net/staging-net
    security_group_ids: [$sg/staging-open]
    status: STOPPED
    health: HEALTH_UNKNOWN
    labels: {team: shop, env: staging, owner: qa}
    config: {<<: *pg, resources: &localsize {resource_preset_id: s3-c2-m8, disk_size: $gb/100, disk_type_id: local-ssd}}

- type: mdb.postgresql.v1.Host
  each: {cluster_id: $db/orders-pg, resources: *pgsize, health: ALIVE, services: [{type: POSTGRESQL, health: ALIVE}, {type: POOLER, health: ALIVE}]}
  items:
  - {name: $host/orders-pg-a, zone_id: ru-central1-a, subnet_id: $subnet/prod-a, role: MASTER}
  - {name: $host/orders-pg-b, zone_id: ru-central1-b, subnet_id: $subnet/prod-b, role: REPLICA, replica_type: QUORUM}
  - {name: $host/staging-pg-a, cluster_id: $db/staging-pg, zone_id: ru-central1-a, subnet_id: $subnet/staging-a, resources: *localsize, health: HEALTH_UNKNOWN, services: []}

- type: mdb.postgresql.v1.Database
  each: {cluster_id: $db/orders-pg, owner: $name/shop, lc_collate: C, lc_ctype: C}
  items:
  - {name: orders, extensions: [{name: pg_trgm}, {name: uuid-ossp}]}
  - {name: payments}
  - {name: orders, cluster_id: $db/staging-pg}

- type: mdb.postgresql.v1.User
  each: {cluster_id: $db/orders-pg, login: true, settings: {}, conn_limit: 50}
  items:
  - {name: shop, conn_limit: 200, permissions: [{database_name: $name/orders}, {database_name: $name/payments}]}
  - {name: etl, grants: [mdb_replication], permissions: [{database_name: $name/orders}]}
  - {name: shop, cluster_id: $db/staging-pg, permissions: [{database_name: $name/orders}]}

- type: mdb.postgresql.v1.Backup
  each: {folder_id: $folder/prod, source_cluster_id: $db/orders-pg, size: $gb/64, type: AUTOMATED, method: BASE, status: DONE}
  items:
  - {id: $backup/orders-1, created_at: $ago/9h, started_at: $ago/10h}
  - {id: $backup/orders-2, created_at: $ago/33h, started_at: $ago/34h}
  - {id: $backup/staging-1, folder_id: $folder/staging, source_cluster_id: $db/staging-pg, created_at: $day/60, started_at: $day/60, size: $gb/9, type: MANUAL}

- type: mdb.mysql.v1.Cluster
  kind: db
  each: *cluster
  items:
  - name: blog-mysql # finding: no backup for twelve days
    labels: {team: marketing, env: prod, owner: campaigns}
    config: {version: '8.0', resources: &small {resource_preset_id: s3-c2-m8, disk_size: $gb/50, disk_type_id: network-ssd}, backup_window_start: {hours: 2}, backup_retain_period_days: 14, access: {}}

- type: mdb.mysql.v1.Host
  items:
  - {name: $host/blog-mysql-a, cluster_id: $db/blog-mysql, zone_id: ru-central1-a, subnet_id: $subnet/prod-a, resources: *small, role: MASTER, health: ALIVE, services: [{type: MYSQL, health: ALIVE}]}
- type: mdb.mysql.v1.Database
  items: [{name: blog, cluster_id: $db/blog-mysql}]
- type: mdb.mysql.v1.User
  items: [{name: blog, cluster_id: $db/blog-mysql, permissions: [{database_name: $name/blog, roles: [ALL_PRIVILEGES]}], authentication_plugin: CACHING_SHA2_PASSWORD}]
- type: mdb.mysql.v1.Backup
  items: [{id: $backup/blog-1, folder_id: $folder/prod, source_cluster_id: $db/blog-mysql, created_at: $ago/12d, started_at: $ago/12d, size: $gb/3, type: AUTOMATED, status: DONE}]

- type: mdb.redis.v1.Cluster
  kind: db
  each: *cluster
  items:
  - name: sessions-valkey # finding: degraded
    health: DEGRADED
    tls_enabled: true
    config:
      version: 8.1-valkey
      resources: &cache {resource_preset_id: hm3-c2-m8, disk_size: $gb/16, disk_type_id: network-ssd}
      backup_window_start: {hours: 3}
      backup_retain_period_days: 7
      redis:
        effective_config: {password: CANARY-valkey-effective, maxmemory_policy: ALLKEYS_LRU, timeout: 0, databases: 16, slowlog_log_slower_than: 10000, slowlog_max_len: 1000, maxmemory_percent: 75}
        user_config: {password: CANARY-valkey-user, maxmemory_policy: ALLKEYS_LRU}
      redis_config_7_0: {effective_config: {password: CANARY-valkey-versioned}}

- type: mdb.redis.v1.Host
  each: {cluster_id: $db/sessions-valkey, resources: *cache, shard_name: shard1}
  items:
  - {name: $host/sessions-valkey-a, zone_id: ru-central1-a, subnet_id: $subnet/prod-a, role: MASTER, health: ALIVE}
  - {name: $host/sessions-valkey-b, zone_id: ru-central1-b, subnet_id: $subnet/prod-b, role: REPLICA, health: DEAD}
- type: mdb.redis.v1.User
  items: [{name: sessions, cluster_id: $db/sessions-valkey, enabled: true, permissions: {patterns: '~session:*', categories: +@read +@write}}]
- type: mdb.redis.v1.Backup
  items: [{id: $backup/sessions-1, folder_id: $folder/prod, source_cluster_id: $db/sessions-valkey, created_at: $ago/8h, started_at: $ago/8h, type: AUTOMATED}]

- type: mdb.mongodb.v1.Cluster
  kind: db
  each: *cluster
  items:
  - name: dev-mongo # finding: stopped, and its storage is billed. It has no backup at all
    folder_id: $folder/dev
    created_at: $day/240
    environment: PRESTABLE
    network_id: $net/dev-net
    security_group_ids: [$sg/dev-internal]
    status: STOPPED
    health: HEALTH_UNKNOWN
    labels: {team: shop, env: dev, owner: backend}
    config: {version: '7.0', feature_compatibility_version: '7.0', mongodb_config: {mongod: {resources: *small}}, backup_window_start: {hours: 2}, backup_retain_period_days: 7}

- type: mdb.mongodb.v1.Host
  items: [{name: $host/dev-mongo-a, cluster_id: $db/dev-mongo, zone_id: ru-central1-a, subnet_id: $subnet/dev-a, resources: *small, type: MONGOD, shard_name: rs01}]
- type: mdb.mongodb.v1.Database
  items: [{name: catalog, cluster_id: $db/dev-mongo}]
- type: mdb.mongodb.v1.User
  items: [{name: catalog, cluster_id: $db/dev-mongo, permissions: [{database_name: $name/catalog, roles: [readWrite]}]}]

- type: mdb.clickhouse.v1.Cluster
  kind: db
  each: &warehouse {<<: *cluster, folder_id: $folder/data, created_at: $day/490, security_group_ids: [$sg/data], labels: {team: data, env: prod, owner: analytics}}
  items:
  - name: events-ch # finding: a public host, open to the world on 8443
    security_group_ids: [$sg/data, $sg/clickhouse-public]
    service_account_id: $sa/etl
    config:
      version: '25.8'
      backup_window_start: {hours: 22}
      backup_retain_period_days: 7
      access: {data_lens: true}
      embedded_keeper: true
      clickhouse:
        resources: &large {resource_preset_id: s3-c8-m32, disk_size: $gb/500, disk_type_id: network-ssd}
        config: &chconfig
          user_config: &chsettings
            kafka: {security_protocol: SECURITY_PROTOCOL_SASL_SSL, sasl_username: clickhouse, sasl_password: CANARY-kafka-password}
            rabbitmq: {username: clickhouse, password: CANARY-rabbitmq-password}
            custom_macros: [{name: s3_key, value: CANARY-macro}]
            dictionaries:
            - {name: products, postgresql_source: {db: orders, table: products, user: etl, password: CANARY-dictionary-postgresql}}
            - {name: posts, mysql_source: {db: blog, table: posts, password: CANARY-dictionary-mysql, replicas: [{host: blog, password: CANARY-dictionary-replica}]}}
            - {name: rates, http_source: {url: 'https://rates.example.com/?key=CANARY-dictionary-url', headers: [{name: Authorization, value: CANARY-dictionary-header}]}}
            - {name: regions, yt_source_v2: {oauth_token: CANARY-dictionary-oauth}}
          effective_config: *chsettings

- type: mdb.clickhouse.v1.Host
  items: [{name: $host/events-ch-a, cluster_id: $db/events-ch, zone_id: ru-central1-a, subnet_id: $subnet/data-a, resources: *large, type: CLICKHOUSE, health: ALIVE, shard_name: shard1, assign_public_ip: true}]
- type: mdb.clickhouse.v1.Shard
  items: [{name: shard1, cluster_id: $db/events-ch, config: {clickhouse: {resources: *large, config: *chconfig}}}]
- type: mdb.clickhouse.v1.Database
  items: [{name: events, cluster_id: $db/events-ch}, {name: marts, cluster_id: $db/events-ch}]
- type: mdb.clickhouse.v1.User
  each: {cluster_id: $db/events-ch}
  items:
  - {name: etl, permissions: [{database_name: $name/events}, {database_name: $name/marts}]}
  - {name: bi, permissions: [{database_name: $name/marts}], settings: {readonly: 1}}
- type: mdb.clickhouse.v1.Backup
  items: [{id: $backup/events-1, folder_id: $folder/data, source_cluster_id: $db/events-ch, source_shard_names: [shard1], created_at: $ago/14h, started_at: $ago/15h, size: $gb/310, type: AUTOMATED}]

- type: mdb.kafka.v1.Cluster
  kind: db
  each: *warehouse
  items:
  - name: events-kafka # near miss: Kafka has no backups to miss
    config: {version: '3.9', kafka: {resources: &broker {resource_preset_id: s3-c2-m8, disk_size: $gb/100, disk_type_id: network-ssd}, kafka_config_3: {log_retention_hours: 168}}, zone_id: [ru-central1-a], brokers_count: 1}

- type: mdb.kafka.v1.Host
  items: [{name: $host/events-kafka-a, cluster_id: $db/events-kafka, zone_id: ru-central1-a, subnet_id: $subnet/data-a, resources: *broker, role: KAFKA, health: ALIVE}]
- type: mdb.kafka.v1.Topic
  each: {cluster_id: $db/events-kafka, replication_factor: 1}
  items:
  - {name: clicks, partitions: 12, topic_config_3: {cleanup_policy: CLEANUP_POLICY_DELETE, retention_ms: 259200000}}
  - {name: order-events, partitions: 6, topic_config_3: {cleanup_policy: CLEANUP_POLICY_COMPACT}}
- type: mdb.kafka.v1.User
  items: [{name: clickhouse, cluster_id: $db/events-kafka, permissions: [{topic_name: $name/clicks, role: ACCESS_ROLE_CONSUMER}]}]
- type: mdb.kafka.v1.Connector
  items: [{name: archive, cluster_id: $db/events-kafka, tasks_max: 1, status: RUNNING, health: ALIVE, properties: {sasl.jaas.config: CANARY-connector-property}, connector_config_s3_sink: {topics: clicks, s3_connection: {bucket_name: $name/data-lake, external_s3: {access_key_id: CANARY-connector-key}}}}]

- type: mdb.opensearch.v1.Cluster
  kind: db
  each: *cluster
  items:
  - name: search-os
    created_at: $day/270
    config: {version: '2.19', opensearch: {plugins: [analysis-icu], node_groups: [{name: data, resources: *small, hosts_count: 1, zone_ids: [ru-central1-a], subnet_ids: [$subnet/prod-a], roles: [DATA, MANAGER]}]}}

- type: mdb.opensearch.v1.Host
  items: [{name: $host/search-os-a, cluster_id: $db/search-os, zone_id: ru-central1-a, subnet_id: $subnet/prod-a, resources: *small, type: OPENSEARCH, health: ALIVE, node_group: data, roles: [DATA, MANAGER]}]
- type: mdb.opensearch.v1.Backup
  items: [{id: $backup/search-1, folder_id: $folder/prod, source_cluster_id: $db/search-os, created_at: $ago/1h, started_at: $ago/1h, indices: [products], indices_total: 1, size_bytes: $gb/4, opensearch_version: '2.19'}]

- type: mdb.greenplum.v1.Cluster
  kind: db
  each: *warehouse
  items:
  - {name: marts-gp, created_at: $day/490, config: {version: '6.28', zone_id: ru-central1-a, subnet_id: $subnet/data-a, backup_retain_period_days: 7}, master_config: {resources: *broker}, segment_config: {resources: *broker}}

- type: mdb.greenplum.v1.Host
  each: {cluster_id: $db/marts-gp, zone_id: ru-central1-a, subnet_id: $subnet/data-a, resources: *broker, health: ALIVE}
  items:
  - {name: $host/marts-gp-master-a, type: MASTER, under: [ListMasterHosts]}
  - {name: $host/marts-gp-segment-a, type: SEGMENT, under: [ListSegmentHosts]}
- type: mdb.greenplum.v1.User
  items: [{name: marts, under: [$db/marts-gp], password: CANARY-greenplum-password}]
- type: mdb.greenplum.v1.Backup
  items: [{id: $backup/marts-1, folder_id: $folder/data, source_cluster_id: $db/marts-gp, created_at: $ago/12h, started_at: $ago/13h, size: $gb/40, type: AUTOMATED}]

- type: ydb.v1.Database
  kind: ydb
  items:
  - {name: carts, folder_id: $folder/prod, created_at: $day/460, status: RUNNING, location_id: ru-central1, endpoint: 'grpcs://ydb.serverless.yandexcloud.net:2135/?database=/ru-central1/$cloud/example-shop/$ydb/carts', serverless_database: {storage_size_limit: $gb/50}, deletion_protection: true, labels: {team: shop, env: prod, owner: backend}}
- type: ydb.v1.Backup
  kind: backup
  items: [{name: carts-daily, folder_id: $folder/prod, database_id: $ydb/carts, created_at: $ago/7h, started_at: $ago/7h, completed_at: $ago/7h, status: READY, type: SYSTEM, size: $gb/2}]
