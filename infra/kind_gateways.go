package infra

import (
	"context"
	"maps"
	"slices"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/serverless/apigateway/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/serverless/mcpgateway/v1"
	"go.yaml.in/yaml/v3"

	"yclens/internal/lists"
	"yclens/internal/op"
)

type apiGateway struct {
	Resource
	Domains, CertificateIDs, SubnetIDs []string
	NetworkID, LogGroupID              string
}

// APIGateways are the API gateways.
var APIGateways = declare(kindSpec{
	noun: "api_gateway", op: "serverless_api_gateways", spend: lowSpend, idPrefixes: []string{"d5d"},
	list: listOperation[statusArgs]("List API gateways with their domains and paths. Not NAT gateways."),
}, func(g *apiGateway) fields {
	return fields{
		text("domains", g.Domains...).identifying(), ref("certificates", certificates.kind, g.CertificateIDs...).detail(),
		networkField(g.NetworkID), subnetsField(g.SubnetIDs...), logGroupField(g.LogGroupID),
	}
}, listSource(apigateway.ApiGatewayService_List_FullMethodName, func(m *apigateway.ApiGateway) apiGateway {
	return apiGateway{
		Domains:        append(lists.Map(m.GetAttachedDomains(), (*apigateway.AttachedDomain).GetDomain), m.GetDomain()),
		CertificateIDs: lists.Map(m.GetAttachedDomains(), (*apigateway.AttachedDomain).GetCertificateId),
		NetworkID:      m.GetConnectivity().GetNetworkId(), SubnetIDs: m.GetConnectivity().GetSubnetId(), LogGroupID: m.GetLogOptions().GetLogGroupId(),
	}
}))

var _ = declare(kindSpec{noun: "api_paths", op: "serverless_api_gateways", detailsOf: APIGateways.kind},
	func(n *names) fields { return fields{text("paths", n.Names...)} },
	customSource(apigateway.ApiGatewayService_GetOpenapiSpec_FullMethodName, func(ctx context.Context, cloud Cloud, gateway *record) ([]names, error) {
		found, err := apigateway.NewApiGatewayServiceClient(cloud).GetOpenapiSpec(ctx,
			&apigateway.GetOpenapiSpecRequest{ApiGatewayId: gateway.ID, Format: apigateway.GetOpenapiSpecRequest_YAML})
		if err != nil {
			return nil, err
		}
		var spec struct{ Paths map[string]yaml.Node }
		if yaml.Unmarshal([]byte(found.GetOpenapiSpec()), &spec) != nil { // the parser's error would quote the specification
			return nil, op.Errorf(op.Unavailable, "the gateway's specification could not be parsed")
		}
		return []names{{Names: slices.Sorted(maps.Keys(spec.Paths))}}, nil
	}))

type mcpGateway struct {
	Resource
	Domain, ServiceAccountID, NetworkID string
	Public                              bool
}

var mcpGateways = declare(kindSpec{
	noun: "mcp_gateway", op: "serverless_mcp_gateways",
	list: listOperation[statusArgs]("List MCP gateways, their tool names and whether each is public."),
}, func(g *mcpGateway) fields {
	return fields{flag("public", g.Public), text("domain", g.Domain).identifying().detail(), serviceAccountField(g.ServiceAccountID), networkField(g.NetworkID)}
}, listSource(mcpgateway.McpGatewayService_List_FullMethodName, func(m *mcpgateway.McpGatewayPreview) mcpGateway {
	return mcpGateway{Domain: m.GetBaseDomain(), ServiceAccountID: m.GetServiceAccountId(), NetworkID: m.GetNetworkId(), Public: m.GetPublic()}
}))

type mcpTools struct {
	Resource
	Names []string
	// Targets are what the tools invoke, where that is a kind known here.
	Targets []reference
}

var _ = declare(kindSpec{noun: "mcp_tools", op: "serverless_mcp_gateways", detailsOf: mcpGateways.kind},
	func(t *mcpTools) fields {
		return fields{text("tools", t.Names...), list("targets", lists.Map(t.Targets, reference.value)...).naming(Functions.kind, Containers.kind, Workflows.kind).detail()}
	},
	customSource(mcpgateway.McpGatewayService_Get_FullMethodName, func(ctx context.Context, cloud Cloud, gateway *record) ([]mcpTools, error) {
		m, err := mcpgateway.NewMcpGatewayServiceClient(cloud).Get(ctx, &mcpgateway.GetMcpGatewayRequest{McpGatewayId: gateway.ID})
		targets := lists.Map(m.GetTools(), func(tool *mcpgateway.McpTool) reference {
			return referenceIn(protoValueOf(tool).at("action.action"), "function_id", "container_id", "workflow_id")
		})
		return []mcpTools{{Names: lists.Map(m.GetTools(), (*mcpgateway.McpTool).GetName), Targets: targets}}, err
	}))
