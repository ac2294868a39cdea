using System;
using System.Collections.Generic;
using System.Linq;
using Azure.Deployments.Core.Configuration;
using Azure.Deployments.Core.Definitions.Schema;
using Azure.Deployments.Core.Diagnostics;
using Azure.Deployments.Expression.Engines;
using Azure.Deployments.Templates.Engines;
using Microsoft.WindowsAzure.ResourceStack.Common.Collections;
using Newtonsoft.Json.Linq;

/// One template's resources, deployed one at a time in an order that their dependencies allow.
/// `through` has the scopes of the enclosing deployments and of this one, outermost first.
class Deployment(string name, Place place, JToken environment, string[] through)
{
    const string ApiVersion = "2022-09-01";
    const string Nested = "Microsoft.Resources/deployments";

    Template template;
    HashSet<string> doneBeforeItBegan;
    /// For each resource: Azure's response, and the ids of all resources that are guaranteed to be done when it is
    /// done.
    readonly Dictionary<TemplateResource, JObject> answers = [];
    readonly Dictionary<TemplateResource, HashSet<string>> doneWith = [];

    /// Returns the outputs, or throws the reason for the failure.
    public JObject Run(JToken source, JObject parameters, HashSet<string> done)
    {
        doneBeforeItBegan = done;
        template = TemplateEngine.ParseTemplate(source.ToString());
        TemplateEngine.ValidateTemplate(template, ApiVersion, place.Level);
        TemplateEngine.ProcessTemplateLanguageExpressions(
            place.ManagementGroup, place.Subscription, place.Group, template, ApiVersion, Lookup(parameters), Lookup(Surroundings()), new TemplateMetricsRecorder());
        TemplateEngine.ValidateProcessedTemplate(template, ApiVersion, place.Level);

        foreach (var resource in template.Resources)
        {
            Deploy(resource);
        }
        var outputs = new JObject();
        foreach (var (key, output) in template.Outputs ?? [])
        {
            var value = Evaluate(output.Value.Value, null);
            outputs[key] = new JObject { ["value"] = value };
        }
        return outputs;
    }

    static InsensitiveDictionary<JToken> Lookup(JObject values)
    {
        var lookup = new InsensitiveDictionary<JToken>();
        foreach (var (key, value) in values)
        {
            lookup[key] = value;
        }
        return lookup;
    }

    /// Returns the values of template functions such as resourceGroup().
    JObject Surroundings()
    {
        var surroundings = JObject.FromObject(new
        {
            environment,
            deployment = new { name, location = "westeurope" },
            tenant = new { tenantId = "tenant" },
        });
        if (place.ManagementGroup is not null)
        {
            surroundings["managementGroup"] = JObject.FromObject(new { id = place.Id, name = place.ManagementGroup });
        }
        if (place.Subscription is not null)
        {
            var id = (place with { Group = null }).Id;
            surroundings["subscription"] = JObject.FromObject(new { id, subscriptionId = place.Subscription });
        }
        if (place.Group is not null)
        {
            surroundings["resourceGroup"] = JObject.FromObject(new { id = place.Id, name = place.Group, location = "westeurope" });
        }
        return surroundings;
    }

    HashSet<string> Deploy(TemplateResource resource)
    {
        if (doneWith.TryGetValue(resource, out var known))
        {
            return known;
        }
        // Azure drops a resource whose condition is false. Its dependents then do not wait for its dependencies either.
        if (!resource.IsConditionTrue())
        {
            return [];
        }
        HashSet<string> done = [.. doneBeforeItBegan];
        foreach (var dependency in resource.DependsOn ?? [])
        {
            done.UnionWith(Named(dependency.Value).SelectMany(Deploy));
        }
        if (resource.IsExistingResource())
        {
            answers[resource] = Test.Ask(new JObject { ["get"] = IdOf(resource) });
        }
        else if (resource.Type.Value == Nested)
        {
            answers[resource] = DeployNested(resource, done);
        }
        else
        {
            answers[resource] = Test.Ask(new JObject
            {
                ["put"] = BodyOf(resource),
                ["after"] = new JArray(done.Order()),
                ["through"] = JArray.FromObject(through),
            });
            done.Add(IdOf(resource));
        }
        return doneWith[resource] = done;
    }

    /// Adds the resources that the nested deployment created to `done`.
    JObject DeployNested(TemplateResource resource, HashSet<string> done)
    {
        var given = (JObject)Evaluate(resource.Properties.Value["parameters"] ?? new JObject(), resource);
        var parameters = new JObject(given.Properties().Select(parameter => new JProperty(parameter.Name, parameter.Value["value"])));
        var nested = new Deployment(resource.Name.Value, PlaceOf(resource), environment, [.. through, PlaceOf(resource).Id]);
        var outputs = nested.Run(resource.Properties.Value["template"], parameters, [.. done]);
        done.UnionWith(nested.doneWith.Values.SelectMany(ids => ids));
        return new JObject { ["properties"] = new JObject { ["outputs"] = outputs } };
    }

    JObject BodyOf(TemplateResource resource) => new()
    {
        ["id"] = IdOf(resource),
        ["name"] = resource.Name.Value,
        ["type"] = resource.Type.Value,
        ["apiVersion"] = resource.ApiVersion.Value,
        ["location"] = resource.Location?.Value,
        ["kind"] = resource.Kind?.Value,
        ["sku"] = resource.Sku?.Value,
        ["tags"] = resource.Tags?.Value,
        ["identity"] = resource.Identity?.Value,
        ["properties"] = Evaluate(resource.Properties?.Value ?? new JObject(), resource),
    };

    /// Evaluates the expressions that had to wait for other resources: reference() and the list functions.
    JToken Evaluate(JToken value, TemplateResource within)
    {
        var context = TemplateEngine.GetExpressionEvaluationContext(
            place.ManagementGroup, place.Subscription, place.Group, template, new TemplateMetricsRecorder(), copyContext: within?.CopyContext);
        var evaluateInEngine = context.EvaluateFunction;
        context.EvaluateFunction = (function, arguments, position) =>
        {
            if (!TemplateReference.IsTemplateReferenceFunction(function.Function))
            {
                return evaluateInEngine(function, arguments, position);
            }
            var words = arguments.Select(argument => (string)argument.Token).ToArray();
            if (function.Function != "reference")
            {
                return Test.Ask(new JObject { ["get"] = words[0], ["action"] = function.Function });
            }
            var answer = AnswerFor(words[0]);
            return words.ElementAtOrDefault(2) == "full" ? answer : answer["properties"];
        };
        return ExpressionsEngine.EvaluateLanguageExpressionsRecursive(value.DeepClone(), context);
    }

    JObject AnswerFor(string nameOrId)
    {
        var resource = Named(nameOrId).SingleOrDefault();
        if (resource is null)
        {
            return Test.Ask(new JObject { ["get"] = nameOrId });
        }
        Deploy(resource);
        return answers.GetValueOrDefault(resource) ?? throw new Exception($"{nameOrId} is read, but its condition is false");
    }

    IEnumerable<TemplateResource> Named(string nameOrId) => template.Resources.Where(resource =>
        new[] { resource.SymbolicName, resource.CopyLoopSymbolicName, resource.CopyContext?.Name, IdOf(resource) }
            .Contains(nameOrId, StringComparer.OrdinalIgnoreCase));

    Place PlaceOf(TemplateResource resource)
    {
        if (resource.Scope?.Value == "/")
        {
            return new Place(null, null);
        }
        if (resource.Type.Value == Nested && resource.Scope is not null)
        {
            return new Place(null, null, resource.Scope.Value.Split("Microsoft.Management/managementGroups/")[1]);
        }
        return resource.SubscriptionId is null
            ? place with { Group = resource.ResourceGroup?.Value ?? place.Group }
            : new Place(resource.SubscriptionId.Value, resource.ResourceGroup?.Value);
    }

    string IdOf(TemplateResource resource)
    {
        if (resource.Type.Value == "Microsoft.Resources/resourceGroups")
        {
            return (place with { Group = resource.Name.Value }).Id;
        }
        var extendsAResource = resource.Scope is not null && resource.Scope.Value != "/" && resource.Type.Value != Nested;
        var scope = extendsAResource ? $"{place.Id}/providers/{resource.Scope.Value}" : PlaceOf(resource).Id;
        var types = resource.Type.Value.Split('/');
        var path = types.Skip(1).Zip(resource.Name.Value.Split('/'), (type, segment) => $"{type}/{segment}");
        return $"{scope}/providers/{types[0]}/{string.Join('/', path)}";
    }
}
