"""What a schedule costs on a core, and the bound that none can beat."""
