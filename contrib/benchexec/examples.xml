<?xml version="1.0"?>
<benchmark tool="toolinfo.wherefore" walltimelimit="20 s">
  <rundefinition/>
  <tasks name="examples">
    <include>../../examples/programs/sv-comp/*.yml</include>
    <propertyfile>../../examples/programs/sv-comp/unreach-call.prp</propertyfile>
  </tasks>
</benchmark>
