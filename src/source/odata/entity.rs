//! An entity set as a job reads it: its output, its key, and what its parameters stand for.

use super::metadata::{EntitySet, Property};
use crate::error::{Error, Result};
use crate::job::Input;
use crate::model::{Relation, Selection};

pub(super) struct Entity {
    pub set: EntitySet,
    pub relation: Relation,
}

impl Entity {
    pub fn new(mut set: EntitySet, input: &Input) -> Result<Self> {
        // An aggregate's own key is made up for each answer.
        let is_made_up = |own: &Property| set.is_aggregate && !own.is_dimension && set.key.contains(&own.field.name);
        let fields = set.properties.iter().filter(|own| !is_made_up(own)).map(|own| own.field.clone()).collect();
        let title = format!("entity set {:?}", set.name);
        let relation =
            Relation { title, fields, key: std::mem::take(&mut set.key), by_request: true, ..Relation::default() };
        let mut entity = Self { set, relation };
        entity.bind_parameters(input)?;
        if entity.set.is_aggregate {
            entity.group(&input.columns)?;
        } else if !input.key.is_empty() {
            entity.relation.key = entity.relation.find_all(&input.key)?;
        }
        Ok(entity)
    }

    /// `$metadata` does not say which property a parameter filters, so only its name or the user can.
    fn bind_parameters(&mut self, input: &Input) -> Result<()> {
        let (parameters, relation) = (&mut self.set.parameters, &mut self.relation);
        let uppers: Vec<String> = parameters.iter().filter_map(|own| own.upper.clone()).collect();
        let mut variables: Vec<_> = parameters.iter_mut().filter(|own| !uppers.contains(&own.field)).collect();
        for (name, variable) in &input.variables {
            let Some(own) = variables.iter_mut().find(|own| own.property.field.name.eq_ignore_ascii_case(name)) else {
                let known = variables.iter().map(|own| own.property.field.name.as_str());
                return Err(Error::unknown(format!("{} has no parameter {name:?}", relation.title), name, known));
            };
            own.field.clone_from(&relation.find(variable.column.as_ref().unwrap_or(name))?.name);
        }
        for own in variables {
            match relation.fields.iter_mut().find(|field| field.name == own.field) {
                Some(field) => {
                    field.single_valued = true;
                    relation.aliases.insert(own.property.field.name.clone(), own.field.clone());
                }
                None => {
                    own.property.field.single_valued = true;
                    relation.hidden.push(own.property.field.clone());
                }
            }
        }
        Ok(())
    }

    /// The dimensions among the columns are the key, and the service adds up over the others.
    fn group(&mut self, columns: &[String]) -> Result<()> {
        let chosen = self.relation.find_all(columns)?;
        for name in &chosen {
            if let Some(owner) = self.property(name).owner.as_ref().filter(|owner| !chosen.contains(owner)) {
                return Err(Error::usage(format!("{name:?} describes {owner:?}, and can't be grouped by alone"))
                    .help(format!("add {owner} to --columns")));
            }
        }
        let Relation { fields, hidden, key, .. } = &mut self.relation;
        hidden.extend(fields.extract_if(.., |field| !chosen.is_empty() && !chosen.contains(&field.name)));
        let dimensions = self.set.properties.iter().filter(|own| own.is_dimension).map(|own| own.field.name.clone());
        *key = dimensions.filter(|name| fields.iter().any(|field| field.name == *name)).collect();
        Ok(())
    }

    /// A property or else a parameter, by a name that the relation has.
    pub fn property(&self, name: &str) -> &Property {
        let mut all = self.set.properties.iter().chain(self.set.parameters.iter().map(|own| &own.property));
        all.find(|own| own.field.name == name).expect("the plan's columns are checked against the service")
    }

    pub fn is_hidden(&self, name: &str) -> bool {
        self.relation.hidden.iter().any(|field| field.name == name)
    }

    /// Tests that together are the selection.
    pub fn tests(&self, selection: &Selection) -> Result<Vec<Selection>> {
        selection.fields().into_iter().try_for_each(|name| self.relation.field(name).map(drop))?;
        Ok(selection.plain(&|name| self.property(name).field.nullable).conjuncts())
    }
}
