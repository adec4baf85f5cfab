"""Lints the CloudFormation templates, and checks when SAM publishes new versions of the functions."""

import json
import os
import sys

os.environ["AWS_DEFAULT_REGION"] = "eu-west-1"

from cfnlint.api import lint_file
from cfnlint.decode import cfn_yaml
from pathlib import Path
from samtranslator.parser.parser import Parser
from samtranslator.translator.translator import Translator

TEMPLATES = ["template.yaml", "examples/library/template.yaml", "deploy/ecs-task.yaml"]
BOTH = {"PipelineFunction", "OutboxFunction"}


def versions(parameters, code="s3://bucket/first"):
    """The logical id of each function's version. CloudFormation publishes one when that changes."""
    template = json.loads(json.dumps(cfn_yaml.load("template.yaml")))
    template["Globals"]["Function"]["CodeUri"] = code
    resources = Translator({}, Parser()).translate(template, parameters)["Resources"]
    return {
        resource["Properties"]["FunctionName"]["Ref"]: name
        for name, resource in resources.items()
        if resource["Type"] == "AWS::Lambda::Version"
    }


def main():
    faults = [str(fault) for name in TEMPLATES for fault in lint_file(Path(name))]
    before = versions({})
    # Lambda refuses to publish a function that has not changed, so too many are a fault too.
    for change, after, expected in [
        ("Worker", versions({"Worker": "other"}), {"PipelineFunction"}),
        ("MongoDbSecret", versions({"MongoDbSecret": "secret"}), BOTH),
        ("MaximumConcurrency", versions({"MaximumConcurrency": "9"}), set()),
        ("jar", versions({}, "s3://bucket/second"), BOTH),
    ]:
        published = {function for function in BOTH if after[function] != before[function]}
        if published != expected:
            faults.append(f"a new {change} publishes {sorted(published)}, not {sorted(expected)}")
    if faults:
        sys.exit("\n".join(faults))
    print("cfn-lint and the SAM translator passed", *TEMPLATES)


main()
