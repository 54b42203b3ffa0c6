- type: iam.v1.ServiceAccount
  kind: sa
  each: {folder_id: $folder/prod, created_at: $day/700, status: ACTIVE, last_authenticated_at: $ago/10m}
  items:
  - {name: shop, description: Runs the shop}
  - {name: terraform, description: Applies infrastructure changes, last_authenticated_at: $ago/95m}
  - {name: k8s, description: Runs Kubernetes clusters}
  - {name: yclens, description: Read-only access for assistants, created_at: $day/30}
  - {name: old-backup, description: The former backup script, last_authenticated_at: $ago/310d}
  - {name: etl, folder_id: $folder/data, description: Loads the warehouse}
  - {name: ci, folder_id: $folder/dev, description: Builds images}

- type: iam.v1.Key
  each: {key_algorithm: RSA_2048, public_key: "-----BEGIN PUBLIC KEY-----\nbWFkZS11cCBrZXk=\n-----END PUBLIC KEY-----\n"}
  items:
  - {id: $key/terraform, service_account_id: $sa/terraform, created_at: $ago/420d, last_used_at: $ago/95m} # finding: never rotated
  - {id: $key/yclens, service_account_id: $sa/yclens, created_at: $ago/30d, last_used_at: $ago/10m} # near miss
- type: iam.v1.ApiKey
  items:
  - {id: $key/ci, service_account_id: $sa/ci, created_at: $ago/200d, masked_secret: '****CANARY', scopes: [yc.serverless.functions.invoke]} # finding: never used
- type: iam.v1.awscompatibility.AccessKey
  items:
  - {id: $key/old-backup, service_account_id: $sa/old-backup, key_id: YCAJEmadeUpKeyId000000001, created_at: $ago/650d, last_used_at: $ago/310d} # finding: stale
  - {id: $key/etl, service_account_id: $sa/etl, key_id: YCAJEmadeUpKeyId000000002, created_at: $ago/40d, last_used_at: $ago/1h} # near miss

- type: access.AccessBinding
  items:
  - {under: [$folder/prod], role_id: viewer, subject: {id: $group/developers, type: group}}
  - {under: [$folder/prod], role_id: editor, subject: {id: $user/contractor, type: federatedUser}} # finding: a broad role, long unused
  - {under: [$folder/prod], role_id: k8s.clusters.agent, subject: {id: $sa/k8s, type: serviceAccount}}
  - {under: [$folder/prod], role_id: storage.editor, subject: {id: $sa/old-backup, type: serviceAccount}}
  - {under: [$folder/staging], role_id: compute.editor, subject: {id: $group/developers, type: group}}
  - {under: [$folder/dev], role_id: editor, subject: {id: $group/developers, type: group}}
  - {under: [$folder/dev], role_id: admin, subject: {id: $sa/ci, type: serviceAccount}} # finding: a broad role
  - {under: [$folder/data], role_id: managed-clickhouse.viewer, subject: {id: $group/analysts, type: group}}
  - {under: [$folder/data], role_id: storage.editor, subject: {id: $sa/etl, type: serviceAccount}}
  - {under: [$folder/ml], role_id: compute.viewer, subject: {id: $user/analyst, type: userAccount}}
  - {under: [$secret/db-password], role_id: lockbox.payloadViewer, subject: {id: $sa/shop, type: serviceAccount}}
  - {under: [$registry/shop-images], role_id: container-registry.images.puller, subject: {id: $sa/k8s, type: serviceAccount}}
  - {under: [$function/payment-webhook], role_id: functions.functionInvoker, subject: {id: allUsers, type: system}} # finding: public
  - {under: [$function/resize-images], role_id: functions.functionInvoker, subject: {id: $sa/shop, type: serviceAccount}} # near miss
  - {under: [$container/preview-app], role_id: serverless-containers.containerInvoker, subject: {id: allUsers, type: system}} # finding: public

- type: certificatemanager.v1.Certificate
  kind: cert
  each: {folder_id: $folder/prod, created_at: $day/500, updated_at: $ago/10d, status: ISSUED, serial: 04a1c7e2b95d3f60}
  items:
  # finding: imported, so nothing will renew it
  - {name: shop-cert, type: IMPORTED, domains: [$name/shop.example.com, $name/www.example.com], issuer: CN=Example CA, subject: CN=$name/shop.example.com, issued_at: $ago/356d, not_before: $ago/356d, not_after: $in/9d}
  # near miss
  - name: static-cert
    type: MANAGED
    domains: [$name/static.example.com]
    issuer: CN=R11,O=Let's Encrypt,C=US
    issued_at: $ago/10d
    not_before: $ago/10d
    not_after: $in/80d
    challenges: [{domain: $name/static.example.com, type: DNS, status: VALID, dns_challenge: {name: _acme-challenge.example.com., type: TXT, value: CANARY-challenge}}]

- type: certificatemanager.v1.GetCertificateContentResponse
  items: [{under: [$cert/shop-cert], certificate_id: $cert/shop-cert, private_key: CANARY-private-key}]

- type: kms.v1.SymmetricKey
  kind: kms
  each: {created_at: $day/600, status: ACTIVE, default_algorithm: AES_256}
  items:
  - {name: prod-data, folder_id: $folder/prod, rotation_period: 7776000s, rotated_at: $ago/25d, deletion_protection: true, primary_version: &primary {id: $version/prod-data, key_id: $kms/prod-data, status: ACTIVE, algorithm: AES_256, primary: true, created_at: $ago/25d}} # near miss
  - {name: lake-key, folder_id: $folder/data, primary_version: &lake {id: $version/lake-key, key_id: $kms/lake-key, status: ACTIVE, algorithm: AES_256, primary: true, created_at: $day/600}} # finding: no rotation
- type: kms.v1.SymmetricKeyVersion
  items: [*primary, *lake]

- type: lockbox.v1.Secret
  kind: secret
  each: {folder_id: $folder/prod, created_at: $day/500, status: ACTIVE}
  items:
  - {name: db-password, kms_key_id: $kms/prod-data, deletion_protection: true, current_version: &password {id: $version/db-password-2, secret_id: $secret/db-password, created_at: $ago/20d, status: ACTIVE, payload_entry_keys: [username, password]}}
  # finding: never rotated
  - {name: payment-api-key, current_version: &apikey {id: $version/payment-api-key, secret_id: $secret/payment-api-key, created_at: $day/500, status: ACTIVE, payload_entry_keys: [api_key]}}
- type: lockbox.v1.Version
  items: [*password, {<<: *password, id: $version/db-password-1, created_at: $day/500}, *apikey]
- type: lockbox.v1.Payload
  items: [{under: [$secret/db-password], version_id: $version/db-password-2, entries: [{key: password, text_value: CANARY-lockbox-payload}]}]

# finding: only prod has a working trail. That of data is broken, and the other folders have none.
- type: audittrails.v1.Trail
  kind: trail
  each: {cloud_id: $cloud/example-shop, created_at: $day/400, updated_at: $day/400, service_account_id: $sa/terraform}
  items:
  - {name: prod-audit, folder_id: $folder/prod, status: ACTIVE, destination: {object_storage: {bucket_id: $name/audit-logs, object_prefix: prod}}, filtering_policy: {management_events_filter: {resource_scopes: [{id: $folder/prod, type: resource-manager.folder}]}}}
  - {name: data-audit, folder_id: $folder/data, status: ERROR, status_error_message: No permission to write to the log group, destination: {cloud_logging: {log_group_id: $logs/data-default}}, filtering_policy: {management_events_filter: {resource_scopes: [{id: $folder/data, type: resource-manager.folder}]}}}

# Newest first. The first four fall in the last two hours; the fifth just misses them.
- type: operation.Operation
  each: {done: true, created_by: $user/oncall}
  items:
  - {id: $operation/open-ssh, under: [$sg/bastion], description: Update security group rules, created_at: $ago/25m, modified_at: $ago/25m, metadata: {'@type': type.googleapis.com/yandex.cloud.vpc.v1.UpdateSecurityGroupMetadata, security_group_id: $sg/bastion, added_rule_ids: [$rule/ssh-world]}}
  - id: $operation/api-2-metadata
    under: [$vm/api-2]
    description: Update instance metadata
    created_at: $ago/55m
    modified_at: $ago/54m
    metadata: {'@type': type.googleapis.com/yandex.cloud.compute.v1.UpdateInstanceMetadataMetadata, instance_id: $vm/api-2}
    response: {'@type': type.googleapis.com/yandex.cloud.compute.v1.Instance, id: $vm/api-2, metadata: {user-data: CANARY-operation-response}}
  - {id: $operation/resize-pg, under: [$db/orders-pg], description: Update PostgreSQL cluster, created_by: $sa/terraform, created_at: $ago/95m, modified_at: $ago/94m, error: {code: 8, message: 'Quota exceeded while applying password=CANARY-operation-error'}}
  - {id: $operation/restart-ci, under: [$vm/ci-runner], description: Restart instance, created_by: $user/developer, created_at: $ago/40m, modified_at: $ago/39m}
  - {id: $operation/update-router, under: [$router/shop-router], description: Update HTTP router, created_by: $sa/terraform, created_at: $ago/150m, modified_at: $ago/150m}
  - {id: $operation/deploy-webhook, under: [$function/payment-webhook], description: Create function version, created_by: $user/developer, created_at: $ago/2d, modified_at: $ago/2d}
  - {id: $operation/attach-airflow, under: [$vm/airflow], description: Attach disk, created_by: $user/analyst, created_at: $day/4, modified_at: $day/4}
  - {id: $operation/detach-batch, under: [$vm/nightly-batch], description: Detach disk, created_by: $user/analyst, created_at: $day/4, modified_at: $day/4}
  - {id: $operation/grant-contractor, under: [$folder/prod], description: Update access bindings, created_by: $user/owner, created_at: $ago/300d, modified_at: $ago/300d}
  - {id: $operation/stop-pg, under: [$db/staging-pg], description: Stop PostgreSQL cluster, created_by: $user/platform, created_at: $day/60, modified_at: $day/60}
  - {id: $operation/stop-mongo, under: [$db/dev-mongo], description: Stop MongoDB cluster, created_by: $user/developer, created_at: $day/60, modified_at: $day/60}
  - {id: $operation/create-export, under: [$disk/old-export], description: Create disk, created_by: $user/analyst, created_at: $day/260, modified_at: $day/260}
