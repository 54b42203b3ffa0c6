- type: organizationmanager.v1.Organization
  kind: org
  items:
  - {name: example-shop, title: Example Shop, created_at: $day/900}

- type: resourcemanager.v1.Cloud
  kind: cloud
  each: {organization_id: $org/example-shop, created_at: $day/900}
  items:
  - {name: example-shop, description: The online shop and its analytics}
  - {name: foreign-cloud}

- type: resourcemanager.v1.Folder
  kind: folder
  each: {cloud_id: $cloud/example-shop, created_at: $day/880, status: ACTIVE}
  items:
  - {name: prod, description: Serves customers, labels: {env: prod}}
  - {name: staging, description: Release candidates, labels: {env: staging}}
  - {name: dev, description: Sandboxes, labels: {env: dev}}
  - {name: data, description: Warehouse and pipelines, labels: {env: prod}}
  - {name: ml, description: Training and inference, labels: {env: prod}}
  - {name: foreign-partner}
  - {name: foreign-sandbox, cloud_id: $cloud/foreign-cloud}

# Only a federated user has a last sign-in.
- type: organizationmanager.v1.ListMembersResponse.OrganizationUser
  each: {under: [$org/example-shop]}
  items:
  - subject_claims: {sub: $user/owner, name: Account Owner, preferred_username: owner@example.com, email: owner@example.com, sub_type: USER_ACCOUNT}
  - subject_claims: {sub: $user/platform, name: Platform Engineer, preferred_username: platform@example.com, email: platform@example.com, sub_type: USER_ACCOUNT}
  - subject_claims: {sub: $user/oncall, name: On-call Engineer, preferred_username: oncall@example.com, email: oncall@example.com, sub_type: USER_ACCOUNT}
  - subject_claims: {sub: $user/developer, name: Backend Developer, preferred_username: developer@example.com, email: developer@example.com, sub_type: USER_ACCOUNT}
  - subject_claims: {sub: $user/analyst, name: Data Analyst, preferred_username: analyst@example.com, email: analyst@example.com, sub_type: USER_ACCOUNT}
  - subject_claims: {sub: $user/finance, name: Finance Manager, preferred_username: finance@example.com, email: finance@example.com, sub_type: USER_ACCOUNT}
  - subject_claims: {sub: $user/contractor, name: Former Contractor, preferred_username: contractor@example.com, email: contractor@example.com, sub_type: USER_ACCOUNT, last_authenticated_at: $ago/240d, federation: {id: $org/sso, name: corporate-sso}}

- type: iam.v1.UserAccount
  items:
  - {id: $user/owner, yandex_passport_user_account: {login: owner, default_email: owner@example.com}}
  - {id: $user/platform, yandex_passport_user_account: {login: platform, default_email: platform@example.com}}
  - {id: $user/oncall, yandex_passport_user_account: {login: oncall, default_email: oncall@example.com}}
  - {id: $user/developer, yandex_passport_user_account: {login: developer, default_email: developer@example.com}}
  - {id: $user/analyst, yandex_passport_user_account: {login: analyst, default_email: analyst@example.com}}
  - {id: $user/finance, yandex_passport_user_account: {login: finance, default_email: finance@example.com}}
  - {id: $user/contractor, saml_user_account: {federation_id: $org/sso, name_id: contractor@example.com, attributes: {session: {value: [CANARY-saml-attribute]}}}}

- type: organizationmanager.v1.Group
  kind: group
  each: {organization_id: $org/example-shop, created_at: $day/700}
  items:
  - {name: sre, description: Runs production}
  - {name: developers, description: Builds the shop}
  - {name: analysts, description: Reads the warehouse}

- type: organizationmanager.v1.GroupMember
  each: {subject_type: userAccount}
  items:
  - {under: [$group/sre], subject_id: $user/platform}
  - {under: [$group/sre], subject_id: $user/oncall}
  - {under: [$group/developers], subject_id: $user/developer}
  - {under: [$group/developers], subject_id: $user/contractor, subject_type: federatedUser}
  - {under: [$group/analysts], subject_id: $user/analyst}

# oncall holds nothing directly: all of it comes through the group sre, and is inherited from the cloud.
- type: access.AccessBinding
  items:
  - {under: [$org/example-shop], role_id: organization-manager.organizations.owner, subject: {id: $user/owner, type: userAccount}}
  - {under: [$org/example-shop], role_id: auditor, subject: {id: $group/sre, type: group}}
  - {under: [$cloud/example-shop], role_id: resource-manager.clouds.owner, subject: {id: $user/owner, type: userAccount}}
  - {under: [$cloud/example-shop], role_id: compute.admin, subject: {id: $group/sre, type: group}}
  - {under: [$cloud/example-shop], role_id: auditor, subject: {id: $sa/yclens, type: serviceAccount}}
  - {under: [$cloud/example-shop], role_id: admin, subject: {id: $sa/terraform, type: serviceAccount}} # finding: a broad role
  - {under: [$cloud/foreign-cloud], role_id: editor, subject: {id: $user/developer, type: userAccount}}
  - {under: [$account/example-shop], role_id: billing.accounts.viewer, subject: {id: $user/finance, type: userAccount}}

- type: iam.v1.Role
  items:
  - {id: admin, description: Manages resources and access to them.}
  - {id: editor, description: 'Creates, changes and deletes resources.'}
  - {id: viewer, description: Reads resources and their data.}
  - {id: auditor, description: Reads configuration and metadata without data.}
  - {id: billing.accounts.viewer, description: Reads a billing account and its usage.}
  - {id: compute.admin, description: Manages Compute Cloud resources and access to them.}
  - {id: compute.editor, description: Manages Compute Cloud resources.}
  - {id: compute.viewer, description: Reads Compute Cloud resources.}
  - {id: container-registry.images.puller, description: Pulls Docker images.}
  - {id: functions.functionInvoker, description: Invokes functions.}
  - {id: k8s.clusters.agent, description: Lets a cluster manage its nodes.}
  - {id: lockbox.payloadViewer, description: Reads the contents of secrets.}
  - {id: logging.reader, description: Reads log entries.}
  - {id: managed-clickhouse.viewer, description: Reads ClickHouse clusters.}
  - {id: monitoring.viewer, description: Reads metrics.}
  - {id: organization-manager.organizations.owner, description: Owns an organization.}
  - {id: resource-manager.clouds.owner, description: Owns a cloud.}
  - {id: serverless-containers.containerInvoker, description: Invokes containers.}
  - {id: storage.editor, description: Manages buckets and objects.}
  - {id: storage.viewer, description: Reads buckets and objects.}

- type: quotamanager.v1.Service
  each: {under: [resource-manager.cloud]}
  items:
  - {id: compute, name: Compute Cloud}
  - {id: vpc, name: Virtual Private Cloud}
  - {id: managed-kubernetes, name: Managed Service for Kubernetes}

- type: quotamanager.v1.QuotaLimit
  each: {under: [$cloud/example-shop, compute]}
  items:
  - {quota_id: compute.instances.count, limit: 64, usage: 24}
  - {quota_id: compute.instanceCores.count, limit: 128, usage: 118} # finding: nearly used up
  - {quota_id: compute.instanceMemory.size, limit: $gb/1024, usage: $gb/440}
  - {quota_id: compute.ssdDisks.size, limit: $gb/8192, usage: $gb/2900}
  - {quota_id: compute.snapshots.count, limit: 128, usage: 7}
  - {under: [$cloud/example-shop, vpc], quota_id: vpc.externalStaticAddresses.count, limit: 8, usage: 8} # finding: used up
  - {under: [$cloud/example-shop, vpc], quota_id: vpc.networks.count, limit: 10, usage: 4}
  - {under: [$cloud/example-shop, managed-kubernetes], quota_id: managed-kubernetes.clusters.count, limit: 4, usage: 2}
