<?xml version="1.0" encoding="UTF-8"?>
<!-- The overfill protection of a tank. Rates are by the hour. -->
<opsa-mef>
  <define-fault-tree name="protection">
    <define-gate name="overfill">
      <label>The inflow is not stopped</label>
      <or><gate name="blind"/><basic-event name="logic"/><gate name="open"/></or>
    </define-gate>
    <define-gate name="blind">
      <label>Two of three level sensors fail</label>
      <atleast min="2">
        <basic-event name="sensor_a"/><basic-event name="sensor_b"/><basic-event name="sensor_c"/>
      </atleast>
    </define-gate>
    <define-gate name="open">
      <label>Neither the valve nor the pump stops</label>
      <and><basic-event name="valve"/><basic-event name="contactor"/></and>
    </define-gate>
    <define-CCF-group name="sensors" model="beta-factor">
      <members>
        <basic-event name="sensor_a"/><basic-event name="sensor_b"/><basic-event name="sensor_c"/>
      </members>
      <distribution><exponential><float value="1e-6"/><system-mission-time/></exponential></distribution>
      <factor level="3"><float value="0.05"/></factor>
    </define-CCF-group>
  </define-fault-tree>
  <model-data>
    <define-basic-event name="logic">
      <label>The logic solver fails</label>
      <float value="1e-4"/>
    </define-basic-event>
    <define-basic-event name="valve">
      <label>The valve sticks between its tests</label>
      <periodic-test>
        <parameter name="valve_rate"/><float value="4380"/><float value="2190"/><system-mission-time/>
      </periodic-test>
    </define-basic-event>
    <define-basic-event name="contactor">
      <label>The pump's contactor welds</label>
      <exponential><float value="2e-6"/><system-mission-time/></exponential>
    </define-basic-event>
    <define-parameter name="valve_rate">
      <lognormal-deviate><float value="8e-6"/><float value="3"/><float value="0.95"/></lognormal-deviate>
    </define-parameter>
  </model-data>
</opsa-mef>
