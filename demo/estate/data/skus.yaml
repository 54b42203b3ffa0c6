# The demo's price list. Ids, names and units are those that Yandex Cloud's Billing API gave in March 2026.
# Prices are in roubles and near the real ones of mid-2026. `free` is the quantity a month that costs nothing,
# and `contract` is the company's own price.
- id: dn22pas77ftg9h3f2djj
  name: Compute Cloud
  skus:
    cpu100: {id: dn2k3vqlk9snp1jv351u, unit: core*hour, price: '1.24', name: 'Regular VM computing resources, Intel Ice Lake, 100% vCPU'}
    cpu50: {id: dn2f0q0d6gtpcom4b1p6, unit: core*hour, price: '0.75', name: 'Regular VM computing resources, Intel Ice Lake, 50% vCPU'}
    cpu20: {id: dn2r8aklo79bmpkd87l3, unit: core*hour, price: '0.52', name: 'Regular VM computing resources, Intel Ice Lake, 20% vCPU'}
    ram: {id: dn2ilq72mjc3bej6j74p, unit: gbyte*hour, price: '0.33', name: 'Regular VM computing resources, Intel Ice Lake, RAM'}
    preemptible-cpu: {id: dn2e2fphfupugm21k4hv, unit: core*hour, price: '0.34', name: 'Preemptible VM computing resources, Intel Ice Lake, 100% vCPU'}
    preemptible-cpu50: {id: dn2333h2iv190t06bon8, unit: core*hour, price: '0.24', name: 'Preemptible VM computing resources, Intel Ice Lake, 50% vCPU'}
    preemptible-cpu20: {id: dn2pdedm5fon78kbl0fh, unit: core*hour, price: '0.166', name: 'Preemptible VM computing resources, Intel Ice Lake, 20% vCPU'}
    preemptible-ram: {id: dn26ur5frjbgdek2a0g5, unit: gbyte*hour, price: '0.083', name: 'Preemptible VM computing resources, Intel Ice Lake, RAM'}
    cascade-cpu: {id: dn218a07u143r9v1r5ms, unit: core*hour, price: '1.31', name: 'Regular VM computing resources, Intel Cascade Lake, 100% vCPU'}
    cascade-cpu50: {id: dn2qbqi1am9oq6oc9s05, unit: core*hour, price: '0.85', name: 'Regular VM computing resources, Intel Cascade Lake, 50% vCPU'}
    cascade-cpu20: {id: dn26skitjdon841jqit7, unit: core*hour, price: '0.58', name: 'Regular VM computing resources, Intel Cascade Lake, 20% vCPU'}
    cascade-cpu5: {id: dn2l09d8brnv9s8m5p2r, unit: core*hour, price: '0.19', name: 'Regular VM computing resources, Intel Cascade Lake, 5% vCPU'}
    cascade-ram: {id: dn2fhtcoocq50j1uj4tg, unit: gbyte*hour, price: '0.34', name: 'Regular VM computing resources, Intel Cascade Lake, RAM'}
    preemptible-cascade-cpu: {id: dn2ipnaa10sls6i7osfv, unit: core*hour, price: '0.38', name: 'Preemptible VM computing resources, Intel Cascade Lake, 100% vCPU'}
    preemptible-cascade-cpu50: {id: dn20jng1b3a6ggtn52bo, unit: core*hour, price: '0.26', name: 'Preemptible VM computing resources, Intel Cascade Lake, 50% vCPU'}
    preemptible-cascade-cpu20: {id: dn2krclp8uj3432vmpre, unit: core*hour, price: '0.19', name: 'Preemptible VM computing resources, Intel Cascade Lake, 20% vCPU'}
    preemptible-cascade-cpu5: {id: dn292ebti5dcjio7vh2s, unit: core*hour, price: '0.12', name: 'Preemptible VM computing resources, Intel Cascade Lake, 5% vCPU'}
    preemptible-cascade-ram: {id: dn2sp66rt1l381la6q7p, unit: gbyte*hour, price: '0.083', name: 'Preemptible VM computing resources, Intel Cascade Lake, RAM'}
    zen4-cpu: {id: dn28kn5h601tc7lk5fbu, unit: core*hour, price: '1.24', contract: '1.1', name: 'Regular VM computing resources, AMD Zen 4, 100% vCPU'}
    zen4-cpu50: {id: dn292qoem8pkl2rig4i7, unit: core*hour, price: '0.75', name: 'Regular VM computing resources, AMD Zen 4, 50% vCPU'}
    zen4-cpu20: {id: dn27k0tchllteq9ida4q, unit: core*hour, price: '0.52', name: 'Regular VM computing resources, AMD Zen 4, 20% vCPU'}
    zen4-ram: {id: dn29sa4d441spg8aokdn, unit: gbyte*hour, price: '0.33', contract: '0.3', name: 'Regular VM computing resources, AMD Zen 4, RAM'}
    preemptible-zen4-cpu: {id: dn2p24jgv2e06fqoc480, unit: core*hour, price: '0.34', name: 'Preemptible VM computing resources, AMD Zen 4, 100% vCPU'}
    preemptible-zen4-cpu50: {id: dn2n2sjma3n090p2n8cl, unit: core*hour, price: '0.24', name: 'Preemptible VM computing resources, AMD Zen 4, 50% vCPU'}
    preemptible-zen4-cpu20: {id: dn2fhnobji0sfn7kgb9n, unit: core*hour, price: '0.166', name: 'Preemptible VM computing resources, AMD Zen 4, 20% vCPU'}
    preemptible-zen4-ram: {id: dn2vulur9lrq1m6phk7l, unit: gbyte*hour, price: '0.083', name: 'Preemptible VM computing resources, AMD Zen 4, RAM'}
    highfreq-cpu: {id: dn2lag3718gm9oq8dus2, unit: core*hour, price: '2.09', name: 'Regular VM computing resources, Intel Ice Lake (Compute Optimized), 100% vCPU'}
    highfreq-ram: {id: dn23hq90a5khr3o6fivm, unit: gbyte*hour, price: '0.38', name: 'Regular VM computing resources, Intel Ice Lake (Compute Optimized), RAM'}
    cpu100-6m: {id: dn253c865f0utiuu2dep, unit: core*hour, price: '1.116', name: 'Regular VM computing resources, Intel Ice Lake, 100% vCPU, CVoS for 6 months'}
    cpu100-1y: {id: dn2orfqticd0vr5694nk, unit: core*hour, price: '1.054', name: 'Regular VM computing resources, Intel Ice Lake, 100% vCPU, CVoS for 1 year'}
    ram-6m: {id: dn2pd8sf1la7pic1m60o, unit: gbyte*hour, price: '0.297', name: 'Regular VM computing resources, Intel Ice Lake, RAM, CVoS for 6 months'}
    ram-1y: {id: dn2rdercmsucb414459d, unit: gbyte*hour, price: '0.2805', name: 'Regular VM computing resources, Intel Ice Lake, RAM, CVoS for 1 year'}
    cascade-cpu-6m: {id: dn2dm5g4hu5t5n9q0pga, unit: core*hour, price: '1.179', name: 'Regular VM computing resources, Intel Cascade Lake, 100% vCPU, CVoS for 6 months'}
    cascade-cpu-1y: {id: dn235d3pbvsb1a8i1ite, unit: core*hour, price: '1.1135', name: 'Regular VM computing resources, Intel Cascade Lake, 100% vCPU, CVoS for 1 year'}
    cascade-ram-6m: {id: dn22vul9so5s15bpltls, unit: gbyte*hour, price: '0.306', name: 'Regular VM computing resources, Intel Cascade Lake, RAM, CVoS for 6 months'}
    cascade-ram-1y: {id: dn2h68joldf7tu25cu8c, unit: gbyte*hour, price: '0.289', name: 'Regular VM computing resources, Intel Cascade Lake, RAM, CVoS for 1 year'}
    network-ssd: {id: dn27ajm6m8mnfcshbi61, unit: gbyte*hour, price: '0.0199', name: 'Fast network drive (SSD)'}
    network-hdd: {id: dn2al287u6jr3a710u8g, unit: gbyte*hour, price: '0.0048', name: 'Standard disk drive (HDD)'}
    network-ssd-nonreplicated: {id: dn24kdllggk8ahsol15g, unit: gbyte*hour, price: '0.0147', name: 'Non-replicated disk (SSD)'}
    network-ssd-io-m3: {id: dn2bl3v71k1mej7andmc, unit: gbyte*hour, price: '0.0332', name: 'Ultra high-speed network storage with three replicas (SSD)'}
    snapshot: {id: dn2d7s257l01hsl9rc6d, unit: gbyte*hour, price: '0.0051', name: 'Snapshot'}
    image: {id: dn2gnu9gs67vf056r8dj, unit: gbyte*hour, price: '0.0051', name: 'Image'}
    filesystem: {id: dn2tamsqmiigrtav49qa, unit: gbyte*hour, price: '0.0055', name: 'Standard file system (HDD)'}
- id: dn28okfvqh19eiue6l2m
  name: Compute Cloud GPU
  skus:
    gpu-cpu: {id: dn2udmu2aa9jm5a8f4ug, unit: core*hour, price: '1.31', name: 'Regular VM computing resources, Intel Cascade Lake with Nvidia V100, 100% vCPU'}
    gpu-ram: {id: dn2qtp90p3r8l8vakmm6, unit: gbyte*hour, price: '0.34', name: 'Regular VM computing resources, Intel Cascade Lake with Nvidia V100, RAM'}
    preemptible-gpu-cpu: {id: dn2h4u30djq3jhh8dqh8, unit: core*hour, price: '0.36', name: 'Preemptible VM computing resources, Intel Cascade Lake with Nvidia V100, 100% vCPU'}
    preemptible-gpu-ram: {id: dn2hotj7skno0turhbq1, unit: gbyte*hour, price: '0.079', name: 'Preemptible VM computing resources, Intel Cascade Lake with Nvidia V100, RAM'}
    gpu: {id: dn2dlvuk2ecf6hu0kjtl, unit: gpu*hour, price: '174.5', name: 'Regular VM computing resources, Intel Cascade Lake with Nvidia V100, 1 GPU Nvidia V100'}
    preemptible-gpu: {id: dn23ppvthcls7rjt5pol, unit: gpu*hour, price: '43.6', name: 'Preemptible VM computing resources, Intel Cascade Lake with Nvidia V100, 1 GPU Nvidia V100'}
- id: dn21qssbrdtcaus362kp
  name: Virtual Private Cloud
  skus:
    ip: {id: dn229q5mnmp58t58tfel, unit: fip*hour, price: '0.26352', name: 'Public IP address (dynamic or static)'}
    idle-ip: {id: dn2nqa0nqffbhihsq2n5, unit: fip*hour, price: '0.34038', name: 'Reserving an inactive public static IP address'}
    nat: {id: dn217onol2jlktf564s8, unit: nat*gateway*hour, price: '0.39528', name: 'VPC. NAT gateway'}
    egress: {id: dn28ml7sjbb5v98jkuj3, unit: gbyte, price: '1.42', free: '100', name: 'Outgoing traffic'}
    storage-egress: {id: dn2fghbb6nhc0qgc03ta, unit: gbyte, price: '1.68', free: '100', name: 'Outgoing traffic from Object Storage'}
- id: dn2pr3ni7eesvh97h5ro
  name: Network Load Balancer
  skus:
    nlb: {id: dn237e0l3j9208rdb2q8, unit: hour, price: '0.92', name: 'Network Load Balancer. Network load balancer'}
- id: dn2unvkm0hrt4fqvm9n7
  name: Application Load Balancer
  skus:
    alb: {id: dn2tadkmnr78hd4cp1l6, unit: instance*hour, price: '2.63', name: 'Application Load Balancer. One resource unit'}
- id: dn2af04ph5otc5f23o1h
  name: Managed Service for Kubernetes
  skus:
    master-cpu: {id: dn2pjj9vapo7724rik0b, unit: core*hour, price: '1.76', name: 'Master. CPU'}
    master-ram: {id: dn2u6o8avnm6b5tb8klu, unit: gbyte*hour, price: '0.46', name: 'Master. RAM'}
- id: dn2li5qddoc5cad2n6br
  name: Object Storage
  skus:
    STANDARD: {id: dn2blgm6egk7u97t0mr0, unit: gbyte*hour, price: '0.0033', free: '720', name: 'Object Storage. Data placement in standard storage'}
    COLD: {id: dn26nb54lgd96j6t6l13, unit: gbyte*hour, price: '0.00176', name: 'Object Storage. Data placement in cold storage'}
    ICE: {id: dn2rcm93802vh4d96pq6, unit: gbyte*hour, price: '0.00088', name: 'Object Storage. Data placement in ice storage'}
    STANDARD-get: {id: dn2tsb3bn2sgk6tict7r, unit: 10k*request, price: '0.46', free: '10', name: 'Object Storage. Standard storage, GET operations'}
    COLD-get: {id: dn2auvpb9pkcfgvg5ej5, unit: 10k*request, price: '1.15', name: 'Object Storage. Cold storage, GET operations'}
    ICE-get: {id: dn2ms5j11g26d136reej, unit: 10k*request, price: '2.31', name: 'Object Storage. Ice storage, GET operations'}
- id: dn2hj814q5t5pipfkqo4
  name: Cloud Functions
  skus:
    invocations: {id: dn2n9sgpalom0u4nsjat, unit: 1m*invocation, price: '18.97', free: '1', name: 'Cloud Functions. Function invocation'}
    function-time: {id: dn2hb6q7e7og4sd0k1kg, unit: gbyte*hour, price: '6.48', free: '10', name: 'Cloud Functions. Function execution time'}
- id: dn2ydbtgqogjqcrlbehu
  name: Managed Service for YDB
  skus:
    ydb: {id: dn2f1mpij5h7573tqjdt, unit: 1m*request*unit, price: '24.64', free: '1', name: 'YDB Serverless. Data operations'}
- id: dn2tng436tjcn7cjudv1
  name: Container Registry
  skus:
    registry: {id: dn25odoxu3dfmjrnzxjy, unit: gbyte*hour, price: '0.0046', name: 'Container Registry. Storage'}
- id: dn2ir0595ak1ntlqc1i2
  name: Cloud Logging
  skus:
    logs: {id: dn2idprquhacf32r0509, unit: gbyte, price: '31.2', free: '5', name: 'Cloud Logging. Data writes'}
- id: dn2o984h40l32p7t5nsv
  name: AI Studio
  skus:
    tokens: {id: dn2cbojlpyb5q676xi6d, unit: 1k*token, price: '0.41', name: 'Text generation, YandexGPT Pro 5.1 model, input tokens, asynchronous mode'}
- id: dn2m1lagd9bf5oopu2r0
  name: Technical Support
  skus:
    support: {id: dn2mg7ckvzycmgzr81zp, unit: month, price: '9000', name: 'Technical support. Business service plan, fixed consumption'}
- id: dn2eb2c9he5r9bu9bv2u
  name: Tracker
  skus:
    tracker: {id: dn2snuvdppg8cs9ts2s5, unit: user*month, price: '561', name: 'Full access to Yandex Tracker'}
- id: dn2hmdmghr9j2odlvssi
  name: Managed Service for PostgreSQL
  skus:
    postgresql-cpu: {id: dn232gunmdllqdl5cicd, unit: core*hour, price: '1.88', name: 'Managed Service for PostgreSQL. Host computing resources, Intel Ice Lake, 100% vCPU'}
    postgresql-ram: {id: dn2snd5f5rifj49dhovh, unit: gbyte*hour, price: '0.51', name: 'Managed Service for PostgreSQL. Host computing resources, Intel Ice Lake, RAM'}
    postgresql-cpu-6m: {id: dn2sooqhjoo0vaonhk2g, unit: core*hour, price: '1.598', name: 'Managed Service for PostgreSQL. Host computing resources, Intel Ice Lake, 100% vCPU, CVoS for 6 months'}
    postgresql-cpu-1y: {id: dn2idu4vbmqhcq8tr3r3, unit: core*hour, price: '1.4664', name: 'Managed Service for PostgreSQL. Host computing resources, Intel Ice Lake, 100% vCPU, CVoS for 1 year'}
    postgresql-ram-6m: {id: dn2qrsakfp043bm8kg9d, unit: gbyte*hour, price: '0.4335', name: 'Managed Service for PostgreSQL. Host computing resources, Intel Ice Lake, RAM, CVoS for 6 months'}
    postgresql-ram-1y: {id: dn2qn3p0u122vehrgacs, unit: gbyte*hour, price: '0.3978', name: 'Managed Service for PostgreSQL. Host computing resources, Intel Ice Lake, RAM, CVoS for 1 year'}
    postgresql-network-ssd: {id: dn2euvjs01kht9oftfji, unit: gbyte*hour, price: '0.0218', name: 'Managed Service for PostgreSQL. Storage on network SSD disks'}
    postgresql-local-ssd: {id: dn2nr78ch39birtq8cud, unit: gbyte*hour, price: '0.0218', name: 'Managed Service for PostgreSQL. Storage on local SSD disks'}
    postgresql-network-hdd: {id: dn2l0lh2aon42b2d7jb9, unit: gbyte*hour, price: '0.0053', name: 'Managed Service for PostgreSQL. Storage on network HDD disks'}
    postgresql-ip: {id: dn2cc943s27vr5gviq0k, unit: fip*hour, price: '0.26352', name: 'Managed Service for PostgreSQL. Public IP address'}
- id: dn28hpu626uudbq0j8mk
  name: Managed Service for MySQL
  skus:
    mysql-cpu: {id: dn2mfa1c935rjc6t4eek, unit: core*hour, price: '1.88', name: 'Managed Service for MySQL®. Computing resources of standard hosts, Intel Ice Lake, 100% vCPU'}
    mysql-ram: {id: dn2nhjlpvll7kron0lv0, unit: gbyte*hour, price: '0.51', name: 'Managed Service for MySQL®. Computing resources of standard hosts, Intel Ice Lake, RAM'}
    mysql-network-ssd: {id: dn2j7e6hs2j2ugni50lq, unit: gbyte*hour, price: '0.0218', name: 'Managed Service for MySQL®. Storage on network SSD disks'}
    mysql-local-ssd: {id: dn28goa6h2rkk2skokee, unit: gbyte*hour, price: '0.0218', name: 'Managed Service for MySQL®. Storage on local SSD disks, standard hosts'}
    mysql-network-hdd: {id: dn2thbds4400ckbijvch, unit: gbyte*hour, price: '0.0053', name: 'Managed Service for MySQL®. Storage on network HDD disks'}
- id: dn2220hr46dtogekm57v
  name: Managed Service for ClickHouse
  skus:
    clickhouse-cpu: {id: dn2h2fne3qa9bjv2mm0b, unit: core*hour, price: '1.88', name: 'Managed Service for ClickHouse®. Computing resources of ClickHouse® hosts, Intel Ice Lake, 100% vCPU'}
    clickhouse-ram: {id: dn2cvuiesm49elnni1a5, unit: gbyte*hour, price: '0.51', name: 'Managed Service for ClickHouse®. Computing resources of ClickHouse® hosts, Intel Ice Lake, RAM'}
    clickhouse-cpu-6m: {id: dn2rgbng2do56gaanvpo, unit: core*hour, price: '1.598', name: 'Managed Service for ClickHouse®. Computing resources of ClickHouse® hosts, Intel Ice Lake, 100% vCPU, CVoS for 6 months'}
    clickhouse-cpu-1y: {id: dn2mephjcd1dnlik0s6q, unit: core*hour, price: '1.4664', name: 'Managed Service for ClickHouse®. Computing resources of ClickHouse® hosts, Intel Ice Lake, 100% vCPU, CVoS for 1 year'}
    clickhouse-ram-6m: {id: dn2g19ntlssmtonm40u8, unit: gbyte*hour, price: '0.4335', name: 'Managed Service for ClickHouse®. Computing resources of ClickHouse® hosts, Intel Ice Lake, RAM, CVoS for 6 months'}
    clickhouse-ram-1y: {id: dn27n9aurlkjtvg7bok8, unit: gbyte*hour, price: '0.3978', name: 'Managed Service for ClickHouse®. Computing resources of ClickHouse® hosts, Intel Ice Lake, RAM, CVoS for 1 year'}
    clickhouse-network-ssd: {id: dn2mvvhqdpp24tm36ks4, unit: gbyte*hour, price: '0.0218', name: 'Managed Service for ClickHouse®. Storage on network SSD disks'}
    clickhouse-local-ssd: {id: dn222q64f5mcjm36ed4q, unit: gbyte*hour, price: '0.0218', name: 'Managed Service for ClickHouse®. Storage on local SSD disks'}
    clickhouse-network-hdd: {id: dn2utn4rqnas617dfa2q, unit: gbyte*hour, price: '0.0053', name: 'Managed Service for ClickHouse®. Storage on network HDD disks'}
- id: dn2hb3vlkb6qfih0pgv6
  name: Managed Service for Valkey
  skus:
    redis-cpu: {id: dn2qrqp6uho94a80hgr3, unit: core*hour, price: '1.88', name: 'Managed Service for Valkey™. Host computing resources, Intel Ice Lake, 100% vCPU'}
    redis-ram: {id: dn2i5hfnisk3mg4rkl0v, unit: gbyte*hour, price: '0.51', name: 'Managed Service for Valkey™. Host computing resources, Intel Ice Lake, RAM'}
    redis-network-ssd: {id: dn2brvmhtb2i0o7gchn6, unit: gbyte*hour, price: '0.0218', name: 'Managed Service for Valkey™. Storage on network SSD disks'}
    redis-local-ssd: {id: dn2b2d8c9e60npmqq41k, unit: gbyte*hour, price: '0.0218', name: 'Managed Service for Valkey™. Storage on local SSD disks'}
- id: dn2b0fi02sdmf46ijdl5
  name: Managed Service for MongoDB
  skus:
    mongodb-cpu: {id: dn26l9orofvk131mjg02, unit: core*hour, price: '1.88', name: 'Yandex StoreDoc. Host computing resources, Intel Ice Lake, 100% vCPU'}
    mongodb-ram: {id: dn2hemud19psjhtkrnff, unit: gbyte*hour, price: '0.51', name: 'Yandex StoreDoc. Host computing resources, Intel Ice Lake, RAM'}
    mongodb-network-ssd: {id: dn2ib6700te8e0icndja, unit: gbyte*hour, price: '0.0218', name: 'Yandex StoreDoc. Storage on network SSD disks'}
    mongodb-local-ssd: {id: dn2dnthnmip3pr35o10r, unit: gbyte*hour, price: '0.0218', name: 'Yandex StoreDoc. Storage on local SSD disks'}
    mongodb-network-hdd: {id: dn2mc1h4rtfji5lqocfj, unit: gbyte*hour, price: '0.0053', name: 'Yandex StoreDoc. Storage on network HDD disks'}
- id: dn2mse6mu1meu7orkmre
  name: Managed Service for Apache Kafka
  skus:
    kafka-cpu: {id: dn24mf6m837qdtfaus9o, unit: core*hour, price: '1.88', name: 'Managed Service for Apache Kafka®. Apache Kafka® broker host computing resources, Intel Ice Lake, 100% vCPU'}
    kafka-ram: {id: dn2ftqohv8psorjabi12, unit: gbyte*hour, price: '0.51', name: 'Managed Service for Apache Kafka®. Apache Kafka® broker host computing resources, Intel Ice Lake, RAM'}
    kafka-cpu-6m: {id: dn2f8kq0romdmndsr3ot, unit: core*hour, price: '1.598', name: 'Managed Service for Apache Kafka®. Apache Kafka® broker host computing resources, Intel Ice Lake, 100% vCPU, CVoS for 6 months'}
    kafka-cpu-1y: {id: dn244ihnup7d24c2t7fa, unit: core*hour, price: '1.4664', name: 'Managed Service for Apache Kafka®. Apache Kafka® broker host computing resources, Intel Ice Lake, 100% vCPU, CVoS for 1 year'}
    kafka-ram-6m: {id: dn2sdd5eq732qnl3r2pg, unit: gbyte*hour, price: '0.4335', name: 'Managed Service for Apache Kafka®. Apache Kafka® broker host computing resources, Intel Ice Lake, RAM, CVoS for 6 months'}
    kafka-ram-1y: {id: dn21v8itet8kbi4vjvsb, unit: gbyte*hour, price: '0.3978', name: 'Managed Service for Apache Kafka®. Apache Kafka® broker host computing resources, Intel Ice Lake, RAM, CVoS for 1 year'}
    kafka-network-ssd: {id: dn2du1uuuvjdqdpmsmsd, unit: gbyte*hour, price: '0.0218', name: 'Managed Service for Apache Kafka®. Storage on network SSD disks'}
    kafka-local-ssd: {id: dn26m07r3n3lfhu0sshg, unit: gbyte*hour, price: '0.0218', name: 'Managed Service for Apache Kafka®. Storage on local SSD disks'}
    kafka-network-hdd: {id: dn28vvrfmvdd2a9vhfus, unit: gbyte*hour, price: '0.0053', name: 'Managed Service for Apache Kafka®. Storage on network HDD disks'}
- id: dn2hjd8fhbb14l7vkp2c
  name: Managed Service for OpenSearch
  skus:
    opensearch-cpu: {id: dn2rf1bupkvgk646cpqo, unit: core*hour, price: '1.88', name: 'Managed Service for OpenSearch. Host computing resources, Intel Ice Lake, 100% vCPU'}
    opensearch-ram: {id: dn22dhakdgfrijul4v1f, unit: gbyte*hour, price: '0.51', name: 'Managed Service for OpenSearch. Host computing resources, Intel Ice Lake, RAM'}
    opensearch-network-ssd: {id: dn28u08us0otvnpd7tiu, unit: gbyte*hour, price: '0.0218', name: 'Managed Service for OpenSearch. Storage on network SSD disks'}
    opensearch-local-ssd: {id: dn2dnba7orfgdag64gmh, unit: gbyte*hour, price: '0.0218', name: 'Managed Service for OpenSearch. Storage on local SSD disks'}
    opensearch-network-hdd: {id: dn217fio8e4jq2bb93va, unit: gbyte*hour, price: '0.0053', name: 'Managed Service for OpenSearch. Storage on network HDD disks'}
- id: dn2l7rvq9j43kk6ips5i
  name: MPP Analytics for PostgreSQL
  skus:
    greenplum-cpu: {id: dn22vrmol6tmlqmnflh0, unit: core*hour, price: '2.55', name: 'MPP Analytics for PostgreSQL. Computing resources of standard hosts, Intel Ice Lake, 100% vCPU'}
    greenplum-ram: {id: dn2fkkqvmd2dhlo7b07m, unit: gbyte*hour, price: '0.68', name: 'MPP Analytics for PostgreSQL. Computing resources of standard hosts, Intel Ice Lake, RAM'}
    greenplum-network-ssd: {id: dn24ljti6nor6rm64n98, unit: gbyte*hour, price: '0.0218', name: 'MPP Analytics for PostgreSQL. Storage on network SSD disks'}
- id: dn2g45ennmllm0knk0gi
  name: Managed Service for GitLab
  skus:
    gitlab-cpu: {id: dn2ai1s859k4jeb1h52f, unit: core*hour, price: '1.99', name: 'Managed Service for GitLab. Basic configuration/approval rules disabled, 100% vCPU'}
    gitlab-ram: {id: dn2dcgv8qgsf2lgpbq0c, unit: gbyte*hour, price: '0.53', name: 'Managed Service for GitLab. Basic configuration/approval rules disabled, RAM'}
