package template

import "slices"

// movedKinds were once in the core API, and old templates still say so. They are by the first word of their group.
var movedKinds = map[string][]string{
	"apps":          {"DeploymentConfig", "DeploymentConfigRollback"},
	"authorization": {"Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding", "RoleBindingRestriction"},
	"build":         {"Build", "BuildConfig"},
	"image":         {"Image", "ImageSignature", "ImageStream", "ImageStreamImage", "ImageStreamImport", "ImageStreamMapping", "ImageStreamTag"},
	"network":       {"ClusterNetwork", "EgressNetworkPolicy", "HostSubnet", "NetNamespace"},
	"oauth":         {"OAuthClient"},
	"project":       {"Project", "ProjectRequest"},
	"quota":         {"AppliedClusterResourceQuota", "ClusterResourceQuota"},
	"route":         {"Route"},
	"security":      {"SecurityContextConstraints"},
	"template":      {"Template"},
	"user":          {"Group", "Identity", "User", "UserIdentityMapping"},
}

func legacyGroup(object map[string]any) string {
	kind, _ := object["kind"].(string)
	for group, kinds := range movedKinds {
		if object["apiVersion"] == "v1" && slices.Contains(kinds, kind) {
			return group
		}
	}
	return ""
}
