package provider

import "github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

func providerSchema() map[string]*schema.Schema {
	return map[string]*schema.Schema{
		"kapp": {
			Type: schema.TypeList, Optional: true, MaxItems: 1,
			Description: "Settings for `carvel_kapp` and `carvel_object`. Those with a `kubeconfig` block of their own need none, " +
				"nor do `carvel_ytt` and `carvel_kbld`.",
			Elem: &schema.Resource{Schema: map[string]*schema.Schema{
				"kubeconfig": {
					Type: schema.TypeList, Optional: true, MaxItems: 1,
					Description: "How to reach the cluster. Set exactly one of `from_env`, `config_path`, `in_cluster`, `server` " +
						"and the `kapp` block's `kubeconfig_yaml`. Nothing is merged from another source, and there is no fallback.",
					Elem: &schema.Resource{Schema: kubeconfigSchema()},
				},
				"kubeconfig_yaml": {
					Type: schema.TypeString, Optional: true, Sensitive: true,
					Description: "A whole kubeconfig as text, which may be an indented heredoc. `kubeconfig.context` can choose among its contexts.",
				},
				"diff_output_file": {
					Type: schema.TypeString, Optional: true,
					Description: "A file to which kapp-style text diffs are appended, with secrets masked. It is created with mode 0600.",
				},
			}},
		},
	}
}

// ownKubeconfigSchema is the block by which a resource or a data source names its own cluster.
func ownKubeconfigSchema(note string) *schema.Schema {
	fields := kubeconfigSchema()
	fields["yaml"] = &schema.Schema{
		Type: schema.TypeString, Optional: true, Sensitive: true, Description: "A whole kubeconfig as text, which may be an indented heredoc.",
	}
	fields["context"].Description = "The context to use with `from_env`, `config_path` or `yaml`, in place of the current one. " +
		"By itself, a context of the provider's kubeconfig."
	return &schema.Schema{
		Type: schema.TypeList, Optional: true, MaxItems: 1, Elem: &schema.Resource{Schema: fields},
		Description: "The cluster, in place of the provider's. Set exactly one of `yaml`, `from_env`, `config_path`, `in_cluster` and `server`, " +
			"or only `context`. Nothing else is taken from the provider." + note,
	}
}

func kubeconfigSchema() map[string]*schema.Schema {
	text := func(description string) *schema.Schema {
		return &schema.Schema{Type: schema.TypeString, Optional: true, Description: description}
	}
	secret := func(description string) *schema.Schema {
		return &schema.Schema{Type: schema.TypeString, Optional: true, Sensitive: true, Description: description}
	}
	return map[string]*schema.Schema{
		"from_env": optionalFlag("Use the first of `KAPP_KUBECONFIG`, the files listed in `KUBECONFIG`, and `~/.kube/config`. " +
			"In a pod that has none of these and no `context`, use the pod's service account."),
		"config_path": text("The path of a kubeconfig file; a leading `~` is the home directory. " +
			"It is read when the cluster is first needed, so the same apply may write it."),
		"in_cluster": optionalFlag("Use the service account of the pod in which Terraform runs."),
		"context": text("The context to use with `from_env`, `config_path` or `kubeconfig_yaml`. " +
			"Defaults to the kubeconfig's current context; with `from_env`, `KAPP_KUBECONFIG_CONTEXT` comes before that."),

		"server":          text("The API server's URL; a bare host means https. Over plain http, no credentials are sent."),
		"ca_cert":         text("The PEM certificates that `server` is checked against. Defaults to the system's."),
		"insecure":        optionalFlag("Do not check the certificate of `server`. Anyone on the network path can then read the credentials."),
		"tls_server_name": text("The name to expect in the certificate of `server`, if it is not the URL's host."),
		"proxy_url":       secret("An http, https or socks5 proxy through which to reach `server`. Defaults to `HTTPS_PROXY` and `NO_PROXY`."),
		"client_cert":     secret("A PEM client certificate for `server`. Needs `client_key`."),
		"client_key":      secret("The PEM private key of `client_cert`."),
		"token":           secret("A bearer token for `server`. It is never renewed, so prefer `exec` for tokens that expire."),
		"username":        text("The user name for basic authentication at `server`."),
		"password":        secret("The password of `username`."),
		"exec": {
			Type: schema.TypeList, Optional: true, MaxItems: 1,
			Description: "A program that prints credentials for `server`, such as `aws eks get-token`. " +
				"It runs again when they expire, and cannot prompt for input.",
			Elem: &schema.Resource{Schema: map[string]*schema.Schema{
				"api_version": {
					Type: schema.TypeString, Required: true,
					Description: "The version of the `ExecCredential` that the program prints: " +
						"`client.authentication.k8s.io/v1` or `client.authentication.k8s.io/v1beta1`.",
				},
				"command": {Type: schema.TypeString, Required: true, Description: "The program: a path, or a name to find on `PATH`."},
				"args": {
					Type: schema.TypeList, Optional: true, Sensitive: true, Elem: &schema.Schema{Type: schema.TypeString},
					Description: "The program's arguments.",
				},
				"env": {
					Type: schema.TypeMap, Optional: true, Sensitive: true, Elem: &schema.Schema{Type: schema.TypeString},
					Description: "Environment variables for the program, added to Terraform's own.",
				},
			}},
		},
	}
}

func optionalFlag(description string) *schema.Schema {
	return &schema.Schema{Type: schema.TypeBool, Optional: true, Description: description}
}
