// Deploys a compiled template with Resource Manager's own template engine, which ships inside Bicep.
//
// The engine parses, validates and evaluates. The test simulates the resource providers. Each message is a JSON line:
//   the test sends   {template, parameters, managementGroup, subscription, group, environment}
//   the engine asks  {put: RESOURCE, after: [ID...], through: [SCOPE...]} or {get: ID, action}
//   the test replies with a resource or {error}
//   the engine ends  {outputs} or {error}
using System;
using System.IO;
using Azure.Deployments.Core.Configuration;
using Azure.Deployments.Core.Definitions.Schema;
using Newtonsoft.Json;
using Newtonsoft.Json.Linq;

static class Program
{
    static void Main()
    {
        var request = Test.Read();
        var place = new Place((string)request["subscription"], (string)request["group"], (string)request["managementGroup"]);
        var deployment = new Deployment("main", place, request["environment"], [place.Id]);
        try
        {
            Test.Write(new JObject { ["outputs"] = deployment.Run(request["template"], (JObject)request["parameters"], []) });
        }
        catch (Exception failure)
        {
            Test.Write(new JObject { ["error"] = failure.Message });
        }
    }
}

/// The Rust test, at the other end of standard input and output.
static class Test
{
    public static JObject Read()
    {
        // Text that looks like a date must stay text.
        var reader = new JsonTextReader(new StringReader(Console.ReadLine())) { DateParseHandling = DateParseHandling.None };
        return JObject.Load(reader);
    }

    public static void Write(JObject message) => Console.WriteLine(message.ToString(Formatting.None));

    public static JObject Ask(JObject question)
    {
        Write(question);
        var answer = Read();
        return answer["error"] is { } error ? throw new Exception((string)error) : answer;
    }
}

/// The scope of a deployment: a resource group, a subscription, a management group, or with none of them the tenant.
record Place(string Subscription, string Group, string ManagementGroup = null)
{
    public TemplateDeploymentScope Level =>
        Group is not null ? TemplateDeploymentScope.ResourceGroup
        : Subscription is not null ? TemplateDeploymentScope.Subscription
        : ManagementGroup is not null ? TemplateDeploymentScope.ManagementGroup
        : TemplateDeploymentScope.Tenant;

    public string Id => Level switch
    {
        TemplateDeploymentScope.ResourceGroup => $"/subscriptions/{Subscription}/resourceGroups/{Group}",
        TemplateDeploymentScope.Subscription => $"/subscriptions/{Subscription}",
        TemplateDeploymentScope.ManagementGroup => $"/providers/Microsoft.Management/managementGroups/{ManagementGroup}",
        _ => "",
    };
}
