- type: vpc.v1.Network
  kind: net
  each: {created_at: $day/800}
  items:
  - {name: prod-net, folder_id: $folder/prod, description: Shared by prod and data, default_security_group_id: $sg/prod-default}
  - {name: staging-net, folder_id: $folder/staging}
  - {name: dev-net, folder_id: $folder/dev, default_security_group_id: $sg/dev-default}
  - {name: ml-net, folder_id: $folder/ml}

- type: vpc.v1.Subnet
  kind: subnet
  each: {folder_id: $folder/prod, created_at: $day/800, network_id: $net/prod-net, zone_id: ru-central1-a, dhcp_options: {}}
  items:
  - {name: prod-public, v4_cidr_blocks: [10.10.0.0/24]}
  - {name: prod-a, v4_cidr_blocks: [10.10.1.0/24], route_table_id: $routes/prod-egress}
  - {name: prod-b, v4_cidr_blocks: [10.10.2.0/24], route_table_id: $routes/prod-egress, zone_id: ru-central1-b}
  - {name: prod-d, v4_cidr_blocks: [10.10.3.0/24], route_table_id: $routes/prod-egress, zone_id: ru-central1-d}
  - {name: data-a, folder_id: $folder/data, v4_cidr_blocks: [10.10.8.0/24], route_table_id: $routes/prod-egress}
  # finding: no route to the internet
  - {name: staging-a, folder_id: $folder/staging, network_id: $net/staging-net, v4_cidr_blocks: [10.20.1.0/24]}
  - {name: dev-a, folder_id: $folder/dev, network_id: $net/dev-net, v4_cidr_blocks: [10.30.1.0/24]}
  - {name: ml-a, folder_id: $folder/ml, network_id: $net/ml-net, v4_cidr_blocks: [10.40.1.0/24]}

- type: vpc.v1.Gateway
  kind: gateway
  items:
  - {name: prod-nat, folder_id: $folder/prod, created_at: $day/800, shared_egress_gateway: {}}

# The office range goes through a VM, so what lies beyond it cannot be told.
- type: vpc.v1.RouteTable
  kind: routes
  items:
  - {name: prod-egress, folder_id: $folder/prod, created_at: $day/800, network_id: $net/prod-net, static_routes: [{destination_prefix: 0.0.0.0/0, gateway_id: $gateway/prod-nat}, {destination_prefix: 192.168.0.0/16, next_hop_address: 10.10.0.6}]}

- type: vpc.v1.SecurityGroup
  kind: sg
  each: {folder_id: $folder/prod, created_at: $day/600, network_id: $net/prod-net, status: ACTIVE}
  items:
  - name: prod-default
    default_for_network: true
    rules:
    - {id: $rule/prod-default-self, direction: INGRESS, protocol_name: ANY, protocol_number: -1, predefined_target: self_security_group}
    - &out {id: $rule/all-out, description: All outgoing traffic, direction: EGRESS, protocol_name: ANY, protocol_number: -1, cidr_blocks: &world {v4_cidr_blocks: [0.0.0.0/0]}}
  - name: balancer
    rules:
    - &tcp {id: $rule/https, description: HTTPS, direction: INGRESS, protocol_name: TCP, protocol_number: 6, ports: {from_port: 443, to_port: 443}, cidr_blocks: *world}
    - {<<: *tcp, id: $rule/http, description: HTTP, ports: {from_port: 80, to_port: 80}}
    - {id: $rule/balancer-checks, direction: INGRESS, protocol_name: TCP, protocol_number: 6, ports: {from_port: 30080, to_port: 30080}, predefined_target: loadbalancer_healthchecks}
    - {<<: *out, id: $rule/balancer-out}
  - name: web
    rules:
    - &from {id: $rule/web-from-balancer, description: From the balancer, direction: INGRESS, protocol_name: TCP, protocol_number: 6, ports: {from_port: 8080, to_port: 8080}, security_group_id: $sg/balancer}
    - &ssh {<<: *from, id: $rule/web-ssh, description: SSH from the bastion, ports: {from_port: 22, to_port: 22}, security_group_id: $sg/bastion}
    - {<<: *out, id: $rule/web-out}
  - name: api
    rules:
    - {<<: *from, id: $rule/api-from-balancer}
    - {<<: *from, id: $rule/api-from-web, description: From the web servers, security_group_id: $sg/web}
    - {<<: *tcp, id: $rule/api-mqtt, description: Devices through the network balancer, ports: {from_port: 8883, to_port: 8883}}
    - {<<: *ssh, id: $rule/api-ssh}
    - {<<: *out, id: $rule/api-out}
  # api-1 reaches orders-pg on 6432; web-1 and the bastion do not
  - name: db
    rules:
    - {<<: *from, id: $rule/db-from-api, description: PostgreSQL from the API, ports: {from_port: 6432, to_port: 6432}, security_group_id: $sg/api}
    - {<<: *from, id: $rule/cache-from-api, description: Valkey from the API, ports: {from_port: 6379, to_port: 6380}, security_group_id: $sg/api}
    - {<<: *tcp, id: $rule/db-from-data, description: PostgreSQL from the warehouse, ports: {from_port: 6432, to_port: 6432}, cidr_blocks: {v4_cidr_blocks: [10.10.8.0/24]}}
  - name: bastion
    rules:
    - {<<: *tcp, id: $rule/ssh-world, description: Temporary access, ports: {from_port: 22, to_port: 22}}
    - {<<: *out, id: $rule/bastion-out}
  - name: office-only
    rules:
    - {<<: *tcp, id: $rule/office-ssh, description: SSH from the office, ports: {from_port: 22, to_port: 22}, cidr_blocks: &office {v4_cidr_blocks: [203.0.113.0/28]}}
    - {<<: *tcp, id: $rule/office-vpn, description: WireGuard from the office, protocol_name: UDP, protocol_number: 17, ports: {from_port: 51820, to_port: 51820}, cidr_blocks: *office}
    - {<<: *out, id: $rule/office-out}
  - name: k8s
    rules:
    - {id: $rule/k8s-self, direction: INGRESS, protocol_name: ANY, protocol_number: -1, predefined_target: self_security_group}
    - {<<: *tcp, id: $rule/k8s-api, description: Kubernetes API}
    - {<<: *out, id: $rule/k8s-out}
  # Its machines may send only inside the network and to HTTPS.
  - name: data
    folder_id: $folder/data
    rules:
    - {id: $rule/data-self, direction: INGRESS, protocol_name: ANY, protocol_number: -1, predefined_target: self_security_group}
    - {<<: *ssh, id: $rule/data-ssh}
    - {<<: *out, id: $rule/data-out, description: Inside the network, cidr_blocks: {v4_cidr_blocks: [10.10.0.0/16]}}
    - {<<: *tcp, id: $rule/data-https-out, direction: EGRESS}
  - name: clickhouse-public
    folder_id: $folder/data
    rules:
    - {<<: *tcp, id: $rule/clickhouse-world, description: For the BI tool, ports: {from_port: 8443, to_port: 8443}}
  - name: staging-open
    folder_id: $folder/staging
    network_id: $net/staging-net
    rules:
    - {<<: *out, id: $rule/staging-in, description: Everything, direction: INGRESS}
    - {<<: *out, id: $rule/staging-out}
  - name: dev-default
    folder_id: $folder/dev
    network_id: $net/dev-net
    default_for_network: true
    rules:
    - {<<: *out, id: $rule/dev-in, description: Everything, direction: INGRESS}
    - {<<: *out, id: $rule/dev-out}
  - name: dev-internal
    folder_id: $folder/dev
    network_id: $net/dev-net
    rules:
    - {<<: *out, id: $rule/dev-internal-in, description: Inside the network, direction: INGRESS, cidr_blocks: {v4_cidr_blocks: [10.30.0.0/16]}}
    - {<<: *out, id: $rule/dev-internal-out}
  - name: ml
    folder_id: $folder/ml
    network_id: $net/ml-net
    rules:
    - {id: $rule/ml-self, direction: INGRESS, protocol_name: ANY, protocol_number: -1, predefined_target: self_security_group}
    - {<<: *out, id: $rule/ml-out}
  - name: jupyter
    folder_id: $folder/ml
    network_id: $net/ml-net
    rules:
    - {<<: *tcp, id: $rule/jupyter-world, description: Notebook, ports: {from_port: 8888, to_port: 8888}}

- type: vpc.v1.Address
  kind: address
  each: {folder_id: $folder/prod, created_at: $day/500, reserved: true, used: true, type: EXTERNAL, ip_version: IPV4, labels: &platform {team: platform, env: prod, owner: sre}}
  items:
  - {name: shop-ip, deletion_protection: true, external_ipv4_address: {address: $ip/shop-alb, zone_id: ru-central1-a, requirements: {ddos_protection_provider: qrator}}}
  - {name: devices-ip, external_ipv4_address: {address: $ip/devices-nlb, zone_id: ru-central1-a}}
  - {name: static-ip, external_ipv4_address: {address: $ip/static-alb, zone_id: ru-central1-a}}
  - {name: promo-ip, folder_id: $folder/staging, created_at: $day/140, external_ipv4_address: {address: $ip/promo-alb, zone_id: ru-central1-a}, labels: &promo {team: marketing, env: staging, owner: campaigns}}
  - {name: staging-nlb-ip, folder_id: $folder/staging, external_ipv4_address: {address: $ip/staging-nlb, zone_id: ru-central1-a}, labels: &qa {team: shop, env: staging, owner: qa}}
  # finding: reserved and unused
  - {name: old-demo-ip, folder_id: $folder/dev, created_at: $day/280, used: false, external_ipv4_address: {address: $ip/old-demo, zone_id: ru-central1-a}, labels: {team: shop, env: dev, owner: backend}}
  # near miss: unused, but internal addresses are free
  - {name: spare-internal, used: false, type: INTERNAL, internal_ipv4_address: {address: 10.10.1.200, subnet_id: $subnet/prod-a}}

- type: loadbalancer.v1.TargetGroup
  kind: tg
  each: {created_at: $day/500, region_id: ru-central1}
  items:
  - {name: devices-targets, folder_id: $folder/prod, targets: [{subnet_id: $subnet/prod-a, address: 10.10.1.21}, {subnet_id: $subnet/prod-b, address: 10.10.2.21}]}

- type: loadbalancer.v1.NetworkLoadBalancer
  kind: nlb
  each: {created_at: $day/500, region_id: ru-central1, type: EXTERNAL, session_affinity: CLIENT_IP_PORT_PROTO}
  items:
  - name: devices-nlb # near miss: one target is unhealthy, but it has targets
    folder_id: $folder/prod
    labels: *platform
    status: ACTIVE
    listeners: [{name: mqtt, address: $ip/devices-nlb, port: 8883, target_port: 8883, protocol: TCP, ip_version: IPV4}]
    attached_target_groups: [{target_group_id: $tg/devices-targets, health_checks: [{name: tcp, interval: 2s, timeout: 1s, unhealthy_threshold: 2, healthy_threshold: 2, tcp_options: {port: 8883}}]}]
  - name: staging-nlb # finding: no targets, so only its address is billed, as inactive
    folder_id: $folder/staging
    labels: *qa
    status: INACTIVE
    listeners: [{name: http, address: $ip/staging-nlb, port: 80, target_port: 8080, protocol: TCP, ip_version: IPV4}]

- type: loadbalancer.v1.GetTargetStatesResponse
  items:
  - under: [$nlb/devices-nlb, $tg/devices-targets]
    target_states: [{subnet_id: $subnet/prod-a, address: 10.10.1.21, status: HEALTHY}, {subnet_id: $subnet/prod-b, address: 10.10.2.21, status: UNHEALTHY}]

- type: apploadbalancer.v1.TargetGroup
  kind: albtg
  each: {folder_id: $folder/prod, created_at: $day/500}
  items:
  - {name: web-targets, targets: [&web1 {ip_address: 10.10.1.11, subnet_id: $subnet/prod-a}, &web2 {ip_address: 10.10.2.11, subnet_id: $subnet/prod-b}]}
  - {name: api-targets, targets: [&api1 {ip_address: 10.10.1.21, subnet_id: $subnet/prod-a}, &api2 {ip_address: 10.10.2.21, subnet_id: $subnet/prod-b}]}
  - {name: promo-targets, folder_id: $folder/staging, created_at: $day/140}

- type: apploadbalancer.v1.BackendGroup
  kind: backends
  each: {folder_id: $folder/prod, created_at: $day/500}
  items:
  - name: web-backends
    http: {backends: [&backend {name: $name/web, backend_weight: 1, port: 8080, load_balancing_config: {panic_threshold: 50}, target_groups: {target_group_ids: [$albtg/web-targets]}, healthchecks: [{timeout: 1s, interval: 2s, healthy_threshold: 2, unhealthy_threshold: 2, http: {path: /healthz}}]}]}
  - {name: api-backends, http: {backends: [{<<: *backend, name: $name/api, target_groups: {target_group_ids: [$albtg/api-targets]}}]}}
  - {name: static-backends, http: {backends: [{name: $name/assets, backend_weight: 1, storage_bucket: {bucket: $name/shop-assets}}]}}
  - {name: promo-backends, folder_id: $folder/staging, created_at: $day/140, http: {backends: [{<<: *backend, name: $name/promo, target_groups: {target_group_ids: [$albtg/promo-targets]}}]}}

- type: apploadbalancer.v1.HttpRouter
  kind: router
  each: {folder_id: $folder/prod, created_at: $day/500}
  items:
  - name: shop-router
    virtual_hosts:
    - &shop
      name: $name/shop
      authority: [$name/shop.example.com, $name/www.example.com]
      modify_request_headers: [{name: X-Internal-Token, replace: CANARY-request-header}]
      modify_response_headers: [{name: X-Debug-Key, append: CANARY-response-header}]
      routes:
      - {name: api, http: {match: {path: {prefix_match: /api}}, route: {backend_group_id: $backends/api-backends, timeout: 60s}}, route_options: {modify_request_headers: [{name: Authorization, replace: CANARY-route-header}]}}
      - {name: old-catalog, http: {match: {path: {exact_match: /catalog.php}}, redirect: {replace_path: /catalog, response_code: MOVED_PERMANENTLY}}}
      - {name: site, http: {match: {path: {prefix_match: /}}, route: {backend_group_id: $backends/web-backends, timeout: 60s}}}
  - name: static-router
    virtual_hosts: [&static {name: $name/static, authority: [$name/static.example.com], routes: [{name: assets, http: {match: {path: {prefix_match: /}}, route: {backend_group_id: $backends/static-backends}}}]}]
  - name: promo-router
    folder_id: $folder/staging
    created_at: $day/140
    virtual_hosts: [&promohost {name: $name/promo, authority: [$name/promo.example.com], routes: [{name: all, http: {match: {path: {prefix_match: /}}, route: {backend_group_id: $backends/promo-backends}}}]}]

- type: apploadbalancer.v1.VirtualHost
  items:
  - {<<: *shop, under: [$router/shop-router]}
  - {<<: *static, under: [$router/static-router]}
  - {<<: *promohost, under: [$router/promo-router]}

- type: apploadbalancer.v1.LoadBalancer
  kind: alb
  each: {folder_id: $folder/prod, created_at: $day/500, status: ACTIVE, region_id: ru-central1, network_id: $net/prod-net, security_group_ids: [$sg/balancer], labels: *platform, auto_scale_policy: {min_zone_size: 2}}
  items:
  - name: shop-alb
    allocation_policy: {locations: [{zone_id: ru-central1-a, subnet_id: $subnet/prod-a}, {zone_id: ru-central1-b, subnet_id: $subnet/prod-b}]}
    listeners:
    - {name: http, endpoints: [{addresses: [{external_ipv4_address: {address: $ip/shop-alb}}], ports: [80]}], http: {redirects: {http_to_https: true}}}
    - {name: https, endpoints: [{addresses: [{external_ipv4_address: {address: $ip/shop-alb}}], ports: [443]}], tls: {default_handler: {http_handler: {http_router_id: $router/shop-router}, certificate_ids: [$cert/shop-cert]}}}
  - name: static-alb # near miss: no targets, because it serves a bucket
    allocation_policy: {locations: [{zone_id: ru-central1-a, subnet_id: $subnet/prod-a}]}
    listeners: [{name: https, endpoints: [{addresses: [{external_ipv4_address: {address: $ip/static-alb}}], ports: [443]}], tls: {default_handler: {http_handler: {http_router_id: $router/static-router}, certificate_ids: [$cert/static-cert]}}}]
  - name: promo-alb # finding: its only target group is empty
    folder_id: $folder/staging
    created_at: $day/140
    labels: *promo
    network_id: $net/staging-net
    security_group_ids: [$sg/staging-open]
    allocation_policy: {locations: [{zone_id: ru-central1-a, subnet_id: $subnet/staging-a}]}
    listeners: [{name: http, endpoints: [{addresses: [{external_ipv4_address: {address: $ip/promo-alb}}], ports: [80]}], http: {handler: {http_router_id: $router/promo-router}}}]

- type: apploadbalancer.v1.GetTargetStatesResponse
  items:
  - under: [$alb/shop-alb, $backends/web-backends, $albtg/web-targets]
    target_states:
    - {target: *web1, status: &healthy {zone_statuses: [{zone_id: ru-central1-a, status: HEALTHY}, {zone_id: ru-central1-b, status: HEALTHY}]}}
    - {target: *web2, status: *healthy}
  - under: [$alb/shop-alb, $backends/api-backends, $albtg/api-targets]
    target_states:
    - {target: *api1, status: *healthy}
    - {target: *api2, status: {zone_statuses: [{zone_id: ru-central1-a, status: UNHEALTHY, failed_active_hc: true}, {zone_id: ru-central1-b, status: UNHEALTHY, failed_active_hc: true}]}}
  - under: [$alb/promo-alb, $backends/promo-backends, $albtg/promo-targets]

- type: dns.v1.DnsZone
  kind: zone
  each: {folder_id: $folder/prod, created_at: $day/800}
  items:
  - {name: public-zone, zone: $name/example.com., public_visibility: {}, deletion_protection: true}
  - {name: internal-zone, zone: $name/shop.internal., private_visibility: {network_ids: [$net/prod-net]}}

- type: dns.v1.RecordSet
  each: {under: [$zone/public-zone], ttl: 300, type: A}
  items:
  - {name: example.com., type: NS, ttl: 3600, data: [ns1.yandexcloud.net., ns2.yandexcloud.net.]}
  - {name: example.com., type: MX, data: [10 mail.example.com.]}
  - {name: _verify.example.com., type: TXT, data: [site-verification=CANARY-txt-record]}
  - {name: shop.example.com., data: [$ip/shop-alb]}
  - {name: www.example.com., type: CNAME, data: [$name/shop.example.com.]}
  - {name: static.example.com., data: [$ip/static-alb]}
  - {name: promo.example.com., data: [$ip/promo-alb]}
  - {name: bastion.example.com., data: [$ip/bastion]}
  - {name: db.shop.internal., under: [$zone/internal-zone], type: CNAME, data: [$host/orders-pg-a.]}
  - {name: api.shop.internal., under: [$zone/internal-zone], data: [10.10.1.21, 10.10.2.21]}
