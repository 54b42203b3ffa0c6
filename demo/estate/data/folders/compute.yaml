- type: machine
  each: {folder: $folder/prod, zone: ru-central1-a, created: $day/520, cores: 2, memory: 4, boot: 30, image: $public/ubuntu-2404-lts, subnet: $subnet/prod-a, cpu: [35, 70]}
  items:
  - {name: web-1, ip: 10.10.1.11, cores: 4, memory: 8, groups: [$sg/web], account: $sa/shop, image: $image/shop-base, cpu: [48, 82], labels: &web {team: shop, env: prod, app: web, owner: storefront}}
  - {name: web-2, ip: 10.10.2.11, zone: ru-central1-b, subnet: $subnet/prod-b, cores: 4, memory: 8, groups: [$sg/web], account: $sa/shop, image: $image/shop-base, cpu: [46, 80], labels: *web}
  - {name: api-1, ip: 10.10.1.21, cores: 8, memory: 16, groups: [$sg/api], account: $sa/shop, container: true, cpu: [72, 96], labels: &api {team: shop, env: prod, app: api, owner: backend}}
  # finding: the unhealthy target behind shop.example.com/api
  - {name: api-2, ip: 10.10.2.21, zone: ru-central1-b, subnet: $subnet/prod-b, cores: 8, memory: 16, groups: [$sg/api], account: $sa/shop, container: true, cpu: [40, 75], labels: *api}
  # finding: SSH open to the world. Near miss: nearly idle, but with real daily peaks, and as small as a VM can be
  - {name: bastion, description: SSH entry point, ip: 10.10.0.5, subnet: $subnet/prod-public, fraction: 20, memory: 2, boot: 20, public: static, groups: [$sg/bastion], cpu: [3, 18], labels: &platform {team: platform, env: prod, owner: sre}}
  # near miss: public, but open to the office only
  - {name: vpn, ip: 10.10.0.6, subnet: $subnet/prod-public, fraction: 50, memory: 2, boot: 20, public: dynamic, groups: [$sg/office-only], cpu: [14, 45], labels: *platform}
  # finding: long stopped, with two disks and a static address
  - {name: legacy-crm, description: Replaced by the new CRM, ip: 10.10.1.40, cores: 4, memory: 16, boot: 50, disks: [$disk/legacy-crm-data], public: static, groups: [$sg/office-only], stopped: $day/75, labels: {team: sales, env: prod, owner: crm}}
  # near miss: idle, but its instance group decides its size
  - {name: worker-1, ip: 10.10.1.31, cores: 4, memory: 8, groups: [$sg/api], image: $image/worker-base, cpu: [38, 77], labels: &worker {team: shop, env: prod, app: worker, owner: backend}}
  - {name: worker-2, ip: 10.10.2.31, zone: ru-central1-b, subnet: $subnet/prod-b, cores: 4, memory: 8, groups: [$sg/api], image: $image/worker-base, cpu: [1, 3], labels: *worker}
  - {name: k8s-node-1, ip: 10.10.1.51, cores: 4, memory: 16, boot: 96, groups: [$sg/k8s], cpu: [55, 85], labels: &node {team: platform, env: prod, managed-kubernetes-cluster-id: $k8s/prod-k8s, managed-kubernetes-node-group-id: $nodes/general}}
  - {name: k8s-node-2, ip: 10.10.2.51, zone: ru-central1-b, subnet: $subnet/prod-b, cores: 4, memory: 16, boot: 96, groups: [$sg/k8s], cpu: [52, 83], labels: *node}
  - {name: k8s-node-3, ip: 10.10.1.52, created: $day/150, cores: 4, memory: 16, boot: 96, groups: [$sg/k8s], cpu: [6, 14], labels: *node}

- type: machine
  each: {folder: $folder/staging, zone: ru-central1-a, created: $day/480, cores: 2, memory: 4, boot: 30, image: $public/ubuntu-2404-lts, subnet: $subnet/staging-a, groups: [$sg/staging-open], labels: {team: shop, env: staging, owner: qa}}
  items:
  # near miss: its group is open to the world, but it has no public address
  - {name: staging-app, ip: 10.20.1.11, cores: 4, memory: 8, cpu: [18, 64]}
  # near miss: stopped now, but runs every night
  - {name: qa-nightly, ip: 10.20.1.12, cores: 8, memory: 16, preemptible: true, nightly: true, stopped: $ago/5h, cpu: [60, 90]}
  # finding: unhealthy
  - {name: staging-search, ip: 10.20.1.13, crashed: true, cpu: [22, 58]}

- type: machine
  each: {folder: $folder/dev, zone: ru-central1-a, created: $day/450, cores: 2, memory: 4, boot: 30, image: $public/ubuntu-2204-lts, subnet: $subnet/dev-a}
  items:
  # finding: idle. It has no group of its own, so the network's default group, which is open, applies
  - {name: dev-sandbox, ip: 10.30.1.11, created: $day/210, cores: 4, memory: 8, boot: 40, public: dynamic, cpu: [0.6, 2], description: "Scratch VM | do not use\nstatus: RUNNING", labels: {team: shop, env: dev, owner: backend, note: '<img src=x onerror=alert(1)>'}}
  - {name: ci-runner, ip: 10.30.1.12, cores: 8, memory: 16, boot: 100, preemptible: true, groups: [$sg/dev-internal], account: $sa/ci, cpu: [42, 98], labels: {team: platform, env: dev, owner: sre}}
  # near miss: idle, but too new to judge
  - {name: dev-preview, ip: 10.30.1.13, created: $day/3, groups: [$sg/dev-internal], cpu: [0.5, 2]}

- type: machine
  each: {folder: $folder/data, zone: ru-central1-a, created: $day/500, boot: 50, image: $public/ubuntu-2404-lts, subnet: $subnet/data-a, groups: [$sg/data], account: $sa/etl, labels: {team: data, env: prod, owner: analytics}}
  items:
  # still on an older platform, which costs more
  - {name: airflow, ip: 10.10.8.11, platform: standard-v2, cores: 4, memory: 16, disks: [$disk/airflow-data], cpu: [33, 74]}
  # finding: oversized
  - {name: reports, ip: 10.10.8.12, cores: 16, memory: 32, cpu: [7, 17]}
  # near miss: a low average, but it needs every core at night
  - {name: nightly-batch, ip: 10.10.8.13, cores: 8, memory: 32, cpu: [1, 97]}

- type: machine
  each: {folder: $folder/ml, zone: ru-central1-a, boot: 100, image: $public/ubuntu-2204-lts, subnet: $subnet/ml-a, groups: [$sg/ml], filesystem: $fs/datasets, labels: {team: ml, env: prod, owner: research}}
  items:
  # the step in spend. Finding: it is left running with too little CPU load to be feeding its GPU
  - {name: gpu-train, ip: 10.40.1.11, created: $day/19, platform: gpu-standard-v2, cores: 8, memory: 48, gpus: 1, cpu: [2, 4]}
  - {name: inference, ip: 10.40.1.12, created: $day/300, cores: 8, memory: 32, cpu: [58, 88]}
  # finding: a notebook port open to the world
  - {name: jupyter, ip: 10.40.1.13, created: $day/330, cores: 4, memory: 16, public: dynamic, groups: [$sg/ml, $sg/jupyter], cpu: [16, 72]}

- type: compute.v1.Disk
  kind: disk
  each: {folder_id: $folder/prod, created_at: $day/500, zone_id: ru-central1-a, type_id: network-ssd, block_size: 4096, status: READY, disk_placement_policy: {}, hardware_generation: {legacy_features: {pci_topology: PCI_TOPOLOGY_V2}}}
  items:
  - {name: legacy-crm-data, size: $gb/400, type_id: network-hdd, instance_ids: [$vm/legacy-crm], labels: {team: sales, env: prod, owner: crm}}
  # finding: in a schedule that is switched off, so its last snapshot is old
  - {name: airflow-data, folder_id: $folder/data, size: $gb/200, instance_ids: [$vm/airflow], labels: &data {team: data, env: prod, owner: analytics}}
  # findings: unattached
  - {name: old-export, folder_id: $folder/data, created_at: $day/260, size: $gb/500, labels: *data}
  - {name: dev-scratch, folder_id: $folder/dev, created_at: $day/120, size: $gb/200, type_id: network-hdd}
  # near miss: unattached, but made a moment ago
  - {name: restore-check, created_at: $day/1, size: $gb/30, source_snapshot_id: $snapshot/web-1-daily-2, labels: *platform}

- type: compute.v1.SnapshotSchedule
  kind: schedule
  each: {created_at: $day/400}
  items:
  - {name: prod-daily, folder_id: $folder/prod, status: ACTIVE, schedule_policy: {expression: '0 2 * * *'}, snapshot_count: 2, snapshot_spec: {}, under: [$disk/web-1-boot]}
  - {name: data-weekly, folder_id: $folder/data, status: INACTIVE, schedule_policy: {expression: '0 3 * * 0'}, retention_period: 7776000s, snapshot_spec: {}, under: [$disk/airflow-data]}

- type: compute.v1.Snapshot
  kind: snapshot
  each: {folder_id: $folder/prod, status: READY, hardware_generation: {legacy_features: {pci_topology: PCI_TOPOLOGY_V2}}}
  items:
  - {name: web-1-daily-1, created_at: $ago/10h, source_disk_id: $disk/web-1-boot, disk_size: $gb/30, storage_size: $gb/2, under: [$schedule/prod-daily], labels: *web}
  - {name: web-1-daily-2, created_at: $ago/34h, source_disk_id: $disk/web-1-boot, disk_size: $gb/30, storage_size: $gb/12, under: [$schedule/prod-daily], labels: *web}
  # findings: old; the first one's disk is gone
  - {name: shop-before-migration, created_at: $day/380, source_disk_id: $disk/deleted, disk_size: $gb/1000, storage_size: $gb/620, labels: *api}
  - {name: '<b>dev-snapshot</b>', folder_id: $folder/dev, created_at: $day/110, source_disk_id: $disk/dev-scratch, disk_size: $gb/200, storage_size: $gb/80}
  # near miss: not old enough
  - {name: airflow-weekly, folder_id: $folder/data, created_at: $day/45, source_disk_id: $disk/airflow-data, disk_size: $gb/200, storage_size: $gb/140, under: [$schedule/data-weekly], labels: *data}

- type: compute.v1.Image
  kind: image
  each: {folder_id: $folder/prod, status: READY, os: {type: LINUX}, min_disk_size: $gb/30, storage_size: $gb/14, labels: *platform}
  items:
  # near miss: old, but the newest of its family, and disks were made from it
  - {name: shop-base, family: $name/shop-base, created_at: $day/530}
  # finding: old and superseded
  - {name: shop-base-old, family: $name/shop-base, created_at: $day/700, storage_size: $gb/25}
  # near miss: old, but an instance group starts VMs from it
  - {name: worker-base, created_at: $day/540}

- type: compute.v1.Filesystem
  kind: fs
  items:
  - {name: datasets, folder_id: $folder/ml, created_at: $day/330, type_id: network-hdd, zone_id: ru-central1-a, size: $gb/1024, block_size: 4096, status: READY, labels: {team: ml, env: prod, owner: research}}

- type: compute.v1.instancegroup.InstanceGroup
  kind: ig
  items:
  - name: workers
    folder_id: $folder/prod
    created_at: $day/520
    labels: *worker
    status: ACTIVE
    service_account_id: $sa/terraform
    instance_template:
      platform_id: standard-v3
      resources_spec: {memory: $gb/8, cores: 4, core_fraction: 100}
      metadata: {user-data: CANARY-group-user-data}
      boot_disk_spec: {mode: READ_WRITE, disk_spec: {type_id: network-ssd, size: $gb/30, image_id: $image/worker-base}}
      network_interface_specs: [{network_id: $net/prod-net, subnet_ids: [$subnet/prod-a, $subnet/prod-b], primary_v4_address_spec: {}, security_group_ids: [$sg/api]}]
      scheduling_policy: {}
    variables: [{key: queue_password, value: CANARY-group-variable}]
    scale_policy: {auto_scale: {min_zone_size: 1, max_size: 6, initial_size: 2, measurement_duration: 60s, stabilization_duration: 300s, cpu_utilization_rule: {utilization_target: 75}, auto_scale_type: ZONAL}}
    deploy_policy: {max_unavailable: 1, max_expansion: 1, startup_duration: 60s, strategy: PROACTIVE}
    allocation_policy: {zones: [{zone_id: ru-central1-a}, {zone_id: ru-central1-b}]}
    managed_instances_state: {target_size: 2, running_actual_count: 2}

- type: compute.v1.instancegroup.ManagedInstance
  kind: member
  each: {under: [$ig/workers], status: RUNNING_ACTUAL, status_changed_at: $ago/20d}
  items:
  - {name: worker-1, instance_id: $vm/worker-1, zone_id: ru-central1-a, fqdn: $name/worker-1.ru-central1.internal, network_interfaces: [{index: '0', subnet_id: $subnet/prod-a, primary_v4_address: {address: 10.10.1.31}}]}
  - {name: worker-2, instance_id: $vm/worker-2, zone_id: ru-central1-b, fqdn: $name/worker-2.ru-central1.internal, network_interfaces: [{index: '0', subnet_id: $subnet/prod-b, primary_v4_address: {address: 10.10.2.31}}]}

- type: k8s.v1.Cluster
  kind: k8s
  each: {created_at: $day/520, service_account_id: $sa/k8s, node_service_account_id: $sa/k8s, ip_allocation_policy: {cluster_ipv4_cidr_block: 10.112.0.0/16, node_ipv4_cidr_mask_size: 24, service_ipv4_cidr_block: 10.96.0.0/16}}
  items:
  - name: prod-k8s # finding: a public API endpoint
    folder_id: $folder/prod
    labels: *platform
    status: RUNNING
    health: HEALTHY
    network_id: $net/prod-net
    release_channel: STABLE
    network_policy: {provider: CALICO}
    kms_provider: {key_id: $kms/prod-data}
    master:
      regional_master: {region_id: ru-central1, internal_v4_address: 10.10.1.3, external_v4_address: $ip/prod-k8s}
      locations: [{zone_id: ru-central1-a, subnet_id: $subnet/prod-a}, {zone_id: ru-central1-b, subnet_id: $subnet/prod-b}, {zone_id: ru-central1-d, subnet_id: $subnet/prod-d}]
      etcd_cluster_size: 3
      version: '1.33'
      version_info: {current_version: '1.33'}
      endpoints: {internal_v4_endpoint: 'https://10.10.1.3', external_v4_endpoint: 'https://$ip/prod-k8s'}
      master_auth: {cluster_ca_certificate: "-----BEGIN CERTIFICATE-----\nbWFkZS11cCBjZXJ0aWZpY2F0ZQ==\n-----END CERTIFICATE-----\n"}
      maintenance_policy: {auto_upgrade: true, maintenance_window: {anytime: {}}}
      security_group_ids: [$sg/k8s]
      resources: {cores: 2, core_fraction: 100, memory: $gb/8}
  - name: staging-k8s # finding: a deprecated version. Near miss: stopped, with no nodes, so it costs nothing
    folder_id: $folder/staging
    status: STOPPED
    network_id: $net/staging-net
    release_channel: REGULAR
    master:
      zonal_master: {zone_id: ru-central1-a, internal_v4_address: 10.20.1.3}
      locations: [{zone_id: ru-central1-a, subnet_id: $subnet/staging-a}]
      etcd_cluster_size: 1
      version: '1.28'
      version_info: {current_version: '1.28', version_deprecated: true}
      endpoints: {internal_v4_endpoint: 'https://10.20.1.3'}
      resources: {cores: 2, core_fraction: 100, memory: $gb/8}

- type: k8s.v1.NodeGroup
  kind: nodes
  items:
  - name: general
    under: [$folder/prod]
    cluster_id: $k8s/prod-k8s
    created_at: $day/520
    status: RUNNING
    node_version: '1.33'
    version_info: {current_version: '1.33'}
    instance_group_id: $ig/k8s-general
    node_template:
      platform_id: standard-v3
      resources_spec: {memory: $gb/16, cores: 4, core_fraction: 100}
      boot_disk_spec: {disk_type_id: network-ssd, disk_size: $gb/96}
      metadata: {ssh-keys: CANARY-node-metadata}
      network_interface_specs: [{subnet_ids: [$subnet/prod-a, $subnet/prod-b], primary_v4_address_spec: {}, security_group_ids: [$sg/k8s]}]
      container_runtime_settings: {type: CONTAINERD}
    variables: [{key: join_token, value: CANARY-node-variable}]
    scale_policy: {fixed_scale: {size: 3}}
    allocation_policy: {locations: [{zone_id: ru-central1-a, subnet_id: $subnet/prod-a}, {zone_id: ru-central1-b, subnet_id: $subnet/prod-b}]}
    deploy_policy: {max_expansion: 3}
    maintenance_policy: {auto_upgrade: true, auto_repair: true, maintenance_window: {anytime: {}}}

- type: k8s.v1.Node
  each: {under: [$k8s/prod-k8s, $nodes/general], status: READY, spec: {resources: {memory: $gb/16, cores: 4, core_fraction: 100}, disk: {disk_type_id: network-ssd, disk_size: $gb/96}}}
  items:
  - {cloud_status: {id: $vm/k8s-node-1, status: RUNNING_ACTUAL}, kubernetes_status: {id: $name/k8s-node-1, conditions: &ready [{type: Ready, status: 'True', message: kubelet is posting ready status, last_heartbeat_time: $ago/1m, last_transition_time: $ago/20d}]}}
  - {cloud_status: {id: $vm/k8s-node-2, status: RUNNING_ACTUAL}, kubernetes_status: {id: $name/k8s-node-2, conditions: *ready}}
  # finding: unhealthy
  - {status: NOT_READY, cloud_status: {id: $vm/k8s-node-3, status: RUNNING_ACTUAL}, kubernetes_status: {id: $name/k8s-node-3, conditions: [{type: Ready, status: 'False', message: container runtime is down, last_heartbeat_time: $ago/1m, last_transition_time: $ago/50m}, {type: DiskPressure, status: 'True', message: kubelet has disk pressure}]}}
