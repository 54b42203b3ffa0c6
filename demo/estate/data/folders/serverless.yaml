- type: serverless.functions.v1.Function
  kind: function
  each: {folder_id: $folder/prod, created_at: $day/470, status: ACTIVE, labels: &shop {team: shop, env: prod, owner: backend}}
  items:
  - {name: payment-webhook, description: Receives payment notifications, http_invoke_url: 'https://functions.yandexcloud.net/$function/payment-webhook'}
  - {name: resize-images, description: Makes thumbnails, http_invoke_url: 'https://functions.yandexcloud.net/$function/resize-images'}
  - {name: dev-cleanup, folder_id: $folder/dev, labels: {team: platform, env: dev}, http_invoke_url: 'https://functions.yandexcloud.net/$function/dev-cleanup'}

- type: serverless.functions.v1.Version
  each: {under: [$folder/prod], runtime: python312, entrypoint: index.handler, resources: {memory: 268435456}, execution_timeout: 10s, service_account_id: $sa/shop, image_size: 4194304, status: ACTIVE, concurrency: 1, tags: [$latest], environment: {API_KEY: CANARY-function-environment}, log_options: {folder_id: $folder/prod}}
  items:
  - {id: $version/webhook-2, function_id: $function/payment-webhook, created_at: $ago/2d, tags: [$latest, stable], secrets: [{id: $secret/payment-api-key, version_id: $version/payment-api-key, key: api_key, environment_variable: PAYMENT_KEY}]}
  - {id: $version/webhook-1, function_id: $function/payment-webhook, created_at: $ago/90d, tags: []}
  - {id: $version/resize-1, function_id: $function/resize-images, created_at: $ago/30d, runtime: nodejs22, resources: {memory: $gb/1}, execution_timeout: 60s}
  - {id: $version/cleanup-1, function_id: $function/dev-cleanup, under: [$folder/dev], created_at: $ago/150d, runtime: golang123, service_account_id: $sa/ci, log_options: {folder_id: $folder/dev}}

- type: serverless.functions.v1.ScalingPolicy
  items: [{function_id: $function/payment-webhook, tag: stable, created_at: $ago/90d, provisioned_instances_count: 1, zone_instances_limit: 10, zone_requests_limit: 100}]

- type: serverless.containers.v1.Container
  kind: container
  each: {status: ACTIVE, created_at: $day/230}
  items:
  - {name: pdf-renderer, folder_id: $folder/prod, labels: *shop, url: 'https://$container/pdf-renderer.containers.yandexcloud.net/'}
  - {name: preview-app, folder_id: $folder/dev, url: 'https://$container/preview-app.containers.yandexcloud.net/'}

- type: serverless.containers.v1.Revision
  each:
    status: ACTIVE
    resources: {memory: $gb/1, cores: 1, core_fraction: 100}
    execution_timeout: 30s
    concurrency: 4
    image: &image {image_url: 'cr.yandex/$registry/shop-images/$name/api:2.4.1', image_digest: $digest/api-2-4-1, environment: {TOKEN: CANARY-container-environment}, command: {command: [/app, --key=CANARY-container-command]}, args: {args: [--password=CANARY-container-args]}}
  items:
  - {id: $revision/pdf-2, container_id: $container/pdf-renderer, under: [$folder/prod], created_at: $ago/2d, service_account_id: $sa/shop, provision_policy: {min_instances: 1}}
  - {id: $revision/pdf-1, container_id: $container/pdf-renderer, under: [$folder/prod], created_at: $ago/70d, service_account_id: $sa/shop, status: OBSOLETE, image: {<<: *image, image_url: 'cr.yandex/$registry/shop-images/$name/api:2.3.0', image_digest: $digest/api-2-3-0}}
  - {id: $revision/preview-1, container_id: $container/preview-app, under: [$folder/dev], created_at: $ago/12d, service_account_id: $sa/ci, image: {<<: *image, image_url: 'cr.yandex/$registry/dev-images/$name/tools:latest', image_digest: $digest/tools}}

- type: serverless.triggers.v2.Trigger
  kind: trigger
  each: {folder_id: $folder/prod, created_at: $day/400, status: ACTIVE}
  items:
  - name: on-upload
    source: {object_storage: {event_type: [OBJECT_STORAGE_EVENT_TYPE_CREATE_OBJECT], bucket_id: $name/shop-assets, prefix: originals/}}
    action:
    - {invoke_function: {function_id: $function/resize-images, function_tag: $latest, service_account_id: $sa/shop}}
    - {invoke_container: {container_id: $container/pdf-renderer, service_account_id: $sa/shop}, transformer: {jq: CANARY-trigger-template}}
  - {name: nightly-cleanup, folder_id: $folder/dev, status: PAUSED, source: {timer: {cron_expression: '0 1 ? * * *', payload: CANARY-timer-payload}}, action: [{invoke_function: {function_id: $function/dev-cleanup, function_tag: $latest, service_account_id: $sa/ci}}]}

- type: serverless.workflows.v1.Workflow
  kind: workflow
  items:
  - {name: daily-export, folder_id: $folder/data, created_at: $day/180, status: ACTIVE, service_account_id: $sa/etl, schedule: {cron_expression: '0 4 * * *', timezone: Europe/Moscow}, specification: {spec_yaml: "yawl: '0.1'\nstart: extract\nsteps:\n  extract:\n    httpCall:\n      headers: {Authorization: CANARY-workflow-spec}\n"}}

- type: serverless.workflows.v1.Execution
  each: {workflow_id: $workflow/daily-export, input: {input_json: '{"token":"CANARY-execution-input"}'}}
  items:
  - {id: $run/export-2, status: FAILED, started_at: $ago/6h, duration: 94s, error: &failure {error_code: HTTP_CALL_502, message: 'Bad gateway for key CANARY-execution-error'}}
  - {id: $run/export-1, status: FINISHED, started_at: $ago/30h, duration: 312s, result: {result_json: '{"url":"CANARY-execution-result"}'}}

- type: serverless.workflows.v1.GetExecutionHistoryResponse
  items:
  - under: [$run/export-2]
    execution: {id: $run/export-2, workflow_id: $workflow/daily-export, status: FAILED, started_at: $ago/6h, duration: 94s}
    entries:
    - &step {id: extract, title: Extract orders, type: HttpCall, status: COMPLETED, started_at: $ago/6h, duration: 31s, attempts: 1, input: {input_json: '"CANARY-step-input"'}, output: {output_json: '"CANARY-step-output"'}}
    - {id: upload, title: Upload to the lake, type: HttpCall, status: FAILED, started_at: $ago/6h, duration: 63s, attempts: 3, error: *failure, last_error: *failure}
  - under: [$run/export-1]
    execution: {id: $run/export-1, workflow_id: $workflow/daily-export, status: FINISHED, started_at: $ago/30h, duration: 312s}
    entries: [{<<: *step, started_at: $ago/30h}]

- type: serverless.apigateway.v1.ApiGateway
  kind: apigw
  items:
  - {name: partner-api, folder_id: $folder/prod, created_at: $day/350, status: ACTIVE, labels: *shop, domain: $apigw/partner-api.apigw.yandexcloud.net, execution_timeout: 300s, attached_domains: [{domain: $name/partners.example.com, certificate_id: $cert/shop-cert, enabled: true}], variables: {key: {string_value: CANARY-gateway-variable}}, canary: {weight: 5, variables: {key: {string_value: CANARY-gateway-release-variable}}}}

- type: serverless.apigateway.v1.GetOpenapiSpecResponse
  items:
  - under: [$apigw/partner-api]
    api_gateway_id: $apigw/partner-api
    openapi_spec: |
      openapi: 3.0.0
      info: {title: Partner API, version: 1.0.0}
      paths:
        /payments:
          post:
            x-yc-apigateway-integration: {type: cloud_functions, function_id: $function/payment-webhook}
        /stock/{sku}:
          get:
            x-yc-apigateway-integration: {type: http, url: 'https://stock.example.com', headers: {Authorization: CANARY-openapi-header}}

- type: serverless.mcpgateway.v1.McpGateway
  kind: mcp
  items:
  - name: support-tools
    folder_id: $folder/prod
    cloud_id: $cloud/example-shop
    created_at: $day/60
    status: ACTIVE
    base_domain: $mcp/support-tools.mcpgw.serverless.yandexcloud.net
    service_account_id: $sa/shop
    tools:
    - {name: find_order, description: Finds an order, action: {http_call: {url: 'https://shop.example.com/api?key=CANARY-mcp-url', method: POST, headers: {Authorization: CANARY-mcp-header}, query: {key: CANARY-mcp-query}, body: CANARY-mcp-body}}}
    - {name: render_invoice, action: {container_call: {container_id: $container/pdf-renderer, headers: {X-Key: CANARY-mcp-container}, query: {key: CANARY-mcp-container}, body: CANARY-mcp-container}}}
    - {name: check_stock, action: {grpc_call: {endpoint: 'stock.example.com:443', method: Stock/Get, headers: {key: CANARY-mcp-grpc}, body: CANARY-mcp-grpc}}}
    - {name: search_tickets, action: {mcp_call: {url: 'https://tickets.example.com/CANARY-mcp-call', header: {header_name: Authorization, header_value: CANARY-mcp-call}, tool_call: {tool_name: search, parameters_json: '"CANARY-mcp-call"'}}}}
    - {name: export_now, action: {start_workflow: {workflow_id: $workflow/daily-export, input_json: '"CANARY-mcp-workflow"'}}}

- type: logging.v1.LogGroup
  each: {cloud_id: $cloud/example-shop, created_at: $day/600, status: ACTIVE, retention_period: 259200s, name: default}
  items:
  - {id: $logs/prod-default, folder_id: $folder/prod}
  - {id: $logs/dev-default, folder_id: $folder/dev}
  - {id: $logs/data-default, folder_id: $folder/data}
  - {id: $logs/balancer, name: balancer, folder_id: $folder/prod, retention_period: 604800s}
