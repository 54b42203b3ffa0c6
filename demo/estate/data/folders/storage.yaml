- type: storage.v1.Bucket
  kind: bucket
  each: {folder_id: $folder/prod, created_at: $day/600, default_storage_class: STANDARD, versioning: VERSIONING_DISABLED, anonymous_access_flags: &private {read: false, list: false, config_read: false}, acl: {}}
  items:
  # finding: anyone can read
  - {name: shop-assets, resource_id: $bucket/shop-assets, anonymous_access_flags: &readable {read: true, list: false, config_read: false}, website_settings: {index: index.html}, cors: [{allowed_methods: [METHOD_GET], allowed_origins: ['*']}], tags: [{key: team, value: shop}]}
  # near miss: shared, but with one account
  - name: shop-backups
    resource_id: $bucket/shop-backups
    default_storage_class: COLD
    versioning: VERSIONING_ENABLED
    acl: {grants: [{permission: PERMISSION_READ, grant_type: GRANT_TYPE_ACCOUNT, grantee_id: $sa/etl}]}
    encryption: {rules: [{kms_master_key_id: $kms/prod-data, sse_algorithm: 'aws:kms'}]}
    lifecycle_rules: [{id: expire, enabled: true, expiration: {days: 365}}]
    policy: {Version: '2012-10-17', Statement: [{Effect: Deny, Principal: '*', Action: 's3:DeleteObject', Resource: 'arn:aws:s3:::$name/shop-backups/*', Condition: {StringNotEquals: {'aws:Referer': CANARY-bucket-policy}}}]}
    tags: [{key: team, value: platform}]
  - {name: audit-logs, resource_id: $bucket/audit-logs, tags: [{key: team, value: platform}]}
  - {name: data-lake, resource_id: $bucket/data-lake, folder_id: $folder/data, tags: [{key: team, value: data}]}
  # finding: public by its ACL alone, which a listing does not show
  - {name: dev-dumps, resource_id: $bucket/dev-dumps, folder_id: $folder/dev, created_at: $day/190, max_size: $gb/100, acl: {grants: [{permission: PERMISSION_READ, grant_type: GRANT_TYPE_ALL_USERS}]}}

- type: storage.v1.BucketStats
  each: {created_at: $day/600, updated_at: $ago/20m, default_storage_class: STANDARD, anonymous_access_flags: *private}
  items:
  - {name: shop-assets, anonymous_access_flags: *readable, used_size: $gb/850, storage_class_used_sizes: [{storage_class: STANDARD, class_size: $gb/850}], storage_class_counters: [{storage_class: STANDARD, counters: {simple_object_size: $gb/850, simple_object_count: 1840233}}]}
  - {name: shop-backups, default_storage_class: COLD, used_size: $gb/4200, storage_class_used_sizes: [{storage_class: COLD, class_size: $gb/4200}], storage_class_counters: [{storage_class: COLD, counters: {simple_object_size: $gb/4200, simple_object_count: 730}}]}
  - {name: audit-logs, used_size: $gb/38, storage_class_used_sizes: [{storage_class: STANDARD, class_size: $gb/38}]}
  - {name: data-lake, used_size: $gb/9600, storage_class_used_sizes: [{storage_class: STANDARD, class_size: $gb/9600}], storage_class_counters: [{storage_class: STANDARD, counters: {simple_object_size: $gb/9600, simple_object_count: 412907}}]}
  - {name: dev-dumps, created_at: $day/190, max_size: $gb/100, used_size: $gb/61, storage_class_used_sizes: [{storage_class: STANDARD, class_size: $gb/61}]}

- type: containerregistry.v1.Registry
  kind: registry
  each: {created_at: $day/600, status: ACTIVE}
  items:
  - {name: shop-images, folder_id: $folder/prod, labels: {team: platform}}
  - {name: dev-images, folder_id: $folder/dev}

- type: containerregistry.v1.Repository
  each: {under: &prod [$registry/shop-images, $folder/prod]}
  items:
  - {id: $repository/api, name: $registry/shop-images/$name/api}
  - {id: $repository/web, name: $registry/shop-images/$name/web}
  - {id: $repository/tools, name: $registry/dev-images/$name/tools, under: &dev [$registry/dev-images, $folder/dev]}

# CVE-2024-3094 is in api:2.3.0 and tools:latest. Near misses: api:2.4.1 is fixed, and web:1.9.0 was never scanned.
- type: containerregistry.v1.Image
  each: {under: *prod, name: $registry/shop-images/$name/api, compressed_size: 187432960, config: {digest: $digest/config, size: 7421}, layers: [{digest: $digest/base, size: 29126484}, {digest: $digest/app, size: 158306476}]}
  items:
  - {id: $docker/api-2-4-1, digest: $digest/api-2-4-1, tags: [2.4.1, latest], created_at: $ago/2d}
  - {id: $docker/api-2-3-0, digest: $digest/api-2-3-0, tags: [2.3.0], created_at: $ago/70d}
  - {id: $docker/web-1-9-0, digest: $digest/web-1-9-0, name: $registry/shop-images/$name/web, tags: [1.9.0, latest], created_at: $ago/6d}
  - {id: $docker/tools, digest: $digest/tools, name: $registry/dev-images/$name/tools, tags: [latest], created_at: $ago/200d, under: *dev}

- type: containerregistry.v1.ScanResult
  each: {status: READY, scanned_at: $ago/1d}
  items:
  - {id: $scan/api-2-4-1, image_id: $docker/api-2-4-1, under: [$docker/api-2-4-1, $repository/api], vulnerabilities: {medium: 1}}
  - {id: $scan/api-2-3-0, image_id: $docker/api-2-3-0, under: [$docker/api-2-3-0, $repository/api], vulnerabilities: {critical: 1, high: 1, medium: 1}}
  - {id: $scan/tools, image_id: $docker/tools, under: [$docker/tools, $repository/tools], vulnerabilities: {critical: 1}}

- type: containerregistry.v1.Vulnerability
  items:
  - {under: [$scan/api-2-3-0, $scan/tools], severity: CRITICAL, package: {name: CVE-2024-3094, link: 'https://nvd.nist.gov/vuln/detail/CVE-2024-3094', package: xz-utils, source: debian, version: 5.6.0-0.2, fixed_by: 5.6.1+really5.4.5-1, origin: os, type: debian}}
  - {under: [$scan/api-2-3-0], severity: HIGH, package: {name: CVE-2023-4911, link: 'https://nvd.nist.gov/vuln/detail/CVE-2023-4911', package: libc6, source: debian, version: 2.36-9, fixed_by: 2.36-9+deb12u3, origin: os, type: debian}}
  - {under: [$scan/api-2-3-0, $scan/api-2-4-1], severity: MEDIUM, package: {name: CVE-2023-50495, link: 'https://nvd.nist.gov/vuln/detail/CVE-2023-50495', package: libtinfo6, source: debian, version: 6.4-4, origin: os, type: debian}}

- type: cloudregistry.v1.Registry
  kind: cloudregistry
  items: [{name: ml-images, folder_id: $folder/ml, created_at: $day/60, kind: DOCKER, type: LOCAL, status: ACTIVE, description: CANARY-registry-description, properties: {password: CANARY-registry-property}}]
- type: cloudregistry.v1.Artifact
  each: {registry_id: $cloudregistry/ml-images, status: ACTIVE, created_at: $ago/20d}
  items:
  - {id: $cloudregistry/trainer, name: trainer, kind: FOLDER}
  - {id: $cloudregistry/trainer-v7, name: v7, path: $name/trainer, kind: ARTIFACT, content: {docker: {manifest_digest: $digest/trainer, image_manifest: {layers: [{digest: $digest/cuda, size: $gb/3}]}}}}
- type: cloudregistry.v1.ScanResult
  items: [{id: $scan/trainer, artifact_id: $cloudregistry/trainer-v7, under: [$cloudregistry/trainer-v7], status: READY, scanned_at: $ago/1d, vulnerabilities: {high: 1}}]
- type: cloudregistry.v1.Vulnerability
  items: [{under: [$scan/trainer], severity: HIGH, name: CVE-2023-38545, package_name: curl, package_version: 7.88.1-10, package_fixed_version: 7.88.1-10+deb12u4}]

- type: datacatalog.v1.Catalog
  kind: catalog
  items:
  - {name: warehouse, folder_id: $folder/data, description: Tables and marts of the warehouse, created_by: $user/analyst, created_at: $day/100, updated_at: $ago/4d}
