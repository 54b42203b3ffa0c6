# The services that have no list operation of their own.
- type: gitlab.v1.Instance
  kind: other
  items:
  - {name: shop-gitlab, folder_id: $folder/dev, created_at: $day/400, status: RUNNING, description: CANARY-gitlab-description, resource_preset_id: s2.micro, disk_size: $gb/30, gitlab_version: 18.4.1, admin_login: CANARY-gitlab-admin, domain: $name/shop.gitlab.yandexcloud.net, subnet_id: $subnet/dev-a, planned_operation: {info: CANARY-gitlab-plan, delayed_until: $in/9d}, labels: {team: platform, env: dev, owner: sre}}

- type: cdn.v1.Resource
  items:
  - {id: $other/cdn, folder_id: $folder/prod, created_at: $day/300, cname: $name/cdn.example.com, active: true, ssl_certificate: {type: CM, status: READY, data: {cm: {id: $cert/static-cert}}}, options: {secure_key: {enabled: true, key: CANARY-cdn-key}}, labels: {team: shop, env: prod}}

- type: airflow.v1.Cluster
  kind: other
  items:
  - {name: data-pipelines, folder_id: $folder/data, created_at: $day/90, status: RUNNING, health: ALIVE, service_account_id: $sa/etl, webserver_url: 'https://$name/c-pipelines.airflow.yandexcloud.net/?key=CANARY-airflow-url', network: {subnet_ids: [$subnet/data-a], security_group_ids: [$sg/data]}, code_sync: {s3: {bucket: $name/data-lake}}, config: {airflow_version: '2.10', airflow: {config: {core.fernet_key: CANARY-airflow-config}}}, labels: {team: data, env: prod, owner: analytics}}

- type: datatransfer.v1.Transfer
  kind: other
  items:
  - name: orders-to-warehouse
    folder_id: $folder/data
    status: RUNNING
    type: SNAPSHOT_AND_INCREMENT
    warning: CANARY-transfer-warning
    source: {settings: {postgres_source: {connection: {mdb_cluster_id: $db/orders-pg}, database: orders, user: etl, password: {raw: CANARY-transfer-password}}}}
    target: {settings: {clickhouse_target: {connection: {connection_options: {mdb_cluster_id: $db/events-ch, user: etl, password: {raw: CANARY-transfer-target}}}}}}

# near miss: the disks of this VM have no snapshot, but Cloud Backup copies them every night
- type: backup.v1.Resource
  items:
  - {resource_id: $other/reports-backup, under: [$folder/data], compute_instance_id: $vm/reports, created_at: $day/200, type: COMPUTE, status: IDLE, online: true, enabled: true, is_active: true, last_backup_time: $ago/11h, status_details: CANARY-backup-details}

- type: maintenance.v2.Maintenance
  each: {description: CANARY-maintenance-description, created_at: $ago/2d}
  items:
  - {id: $other/orders-update, under: [$folder/prod, yandex.cloud.mdb.postgresql.v1], resource_path: [{type: managed-postgresql.cluster, id: $db/orders-pg}, {type: resource-manager.folder, id: $folder/prod}], status: SCHEDULED, start_scheduled_at: $in/3d, max_start_scheduled_at: $in/17d, user_controllable: true}
  - {id: $other/gpu-move, under: [$folder/ml, yandex.cloud.compute.v1], resource_path: [{type: compute.instance, id: $vm/gpu-train}, {type: resource-manager.folder, id: $folder/ml}], status: SCHEDULED, start_scheduled_at: $in/30h, completion_scheduled_at: $in/31h}
  # near miss: it is over
  - {id: $other/blog-update, under: [$folder/prod, yandex.cloud.mdb.mysql.v1], resource_path: [{type: managed-mysql.cluster, id: $db/blog-mysql}], status: SUCCEEDED, start_scheduled_at: $ago/1d, succeeded_at: $ago/1d}
